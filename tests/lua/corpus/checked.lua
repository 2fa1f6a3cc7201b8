return {
  score = function(job)
    assert(job.cpus >= job.nodes, "fewer CPUs than nodes")
    if job.nice < -50 then
      error(string.format("job %s has nice %d", job.id, job.nice))
    end
    local boost = job.admin_comment:match("^boost:(%d%d?%d?)$")
    return boost and boost + 0 or job.nice
  end,
}
