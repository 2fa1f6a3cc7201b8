-- Few jobs come to the loop, but a kernel runs its thousands of steps for all.
return {
  score = function(job)
    if job.gpus < 8 or job.nodes < 256 then
      return job.nodes
    end
    local sum = 0
    for i = 1, 300 do
      sum = sum + math.log(job.wait + i) / i
    end
    return sum
  end,
}
