local by_partition = {}

function by_partition.gpu(job)
  return job.gpus * 100 - job.cpus // math.max(job.gpus, 1)
end

function by_partition.debug(job)
  return job.time_limit <= 1800 and 1000 or -1000
end

local function otherwise(job)
  return job.wait // 600
end

return {
  score = function(job)
    return (by_partition[job.partition] or otherwise)(job)
  end,
}
