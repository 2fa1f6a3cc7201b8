local function log_debug(p, text)
  if p.verbose then print(text) end
end

return {
  params = { verbose = false },
  score = function(job, p)
    log_debug(p, "cpus=" .. job.cpus .. " nodes=" .. job.nodes .. " gpus=" .. job.gpus
      .. " wait=" .. job.wait)
    log_debug(p, ("%s: %d MiB, %d restarts, %.2f")
      :format(job.id, job.memory, job.restarts, job.fairshare))
    if job.cpus > 100000 then print("a suspiciously wide job", job.id) end
    return job.cpus
  end,
}
