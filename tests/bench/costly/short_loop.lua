-- The loop is unrolled 48 times, and nearly every job leaves it at once.
return {
  score = function(job)
    local x = job.wait / 3600
    for _ = 1, job.gpus do
      x = (x + 1) ^ 0.9 % 7.5
    end
    return x
  end,
}
