local cap

return {
  params = { base = 10 },
  score = function(job, p)
    p.k = p.k or 3
    p.base = p.base or 99
    if not cap then
      cap = 500
    end
    if job.gpus > 0 then
      p.per_gpu = p.per_gpu or 7.5
      return math.min(p.base + p.k * job.nodes + p.per_gpu * job.gpus, cap)
    end
    return math.min(p.base + p.k * job.nodes, cap)
  end,
}
