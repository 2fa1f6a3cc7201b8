-- It loops over a table that every update changes, so no kernel lasts for two passes.
local weights = { cpus = 1, gpus = 20, nodes = 3, memory = 0.001 }

return {
  update = function(_, ctx)
    weights.gpus = 20 + ctx.now % 7
  end,
  score = function(job)
    local most = 0
    for field, weight in pairs(weights) do
      most = math.max(most, job[field] * weight)
    end
    for i = 1, job.gpus do
      most = most + i
    end
    return most
  end,
}
