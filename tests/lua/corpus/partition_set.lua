return {
  score = function(job)
    local asked = {}
    for name in job.partitions:gmatch("[^,]+") do
      asked[name] = true
    end
    if asked.gpu and job.gpus == 0 then
      return -500
    end
    return asked[job.partition] and 10 or 0
  end,
}
