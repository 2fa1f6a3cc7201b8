local queued, most = {}, 1

return {
  update = function(_, ctx)
    queued, most = {}, 1
    for job in ctx.jobs() do
      local entry = queued[job.user] or { jobs = 0, cpus = 0 }
      entry.jobs, entry.cpus = entry.jobs + 1, entry.cpus + job.cpus
      queued[job.user] = entry
      most = math.max(most, entry.cpus)
    end
  end,
  score = function(job)
    local entry = queued[job.user]
    return entry and 1000 * (1 - entry.cpus / most) / entry.jobs or 1000
  end,
}
