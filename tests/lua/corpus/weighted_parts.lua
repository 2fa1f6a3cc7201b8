local function clamp(x, low, high)
  return math.max(low, math.min(high, x))
end

return {
  params = { weights = { type = "table", default = { age = 3, size = 2, memory = -1 } } },
  score = function(job, p, ctx)
    local parts = {
      age = clamp(job.wait // 3600, 0, 100),
      size = 100 * job.cpus // ctx.cluster_cpus,
      memory = job.memory // 1024 // job.nodes,
    }
    local total = 0
    for name, value in pairs(parts) do
      total = total + value * p.weights[name]
    end
    return total
  end,
}
