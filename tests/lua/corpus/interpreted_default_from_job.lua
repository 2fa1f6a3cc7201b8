return {
  score = function(job, p)
    p.k = p.k or job.nodes
    return p.k * job.cpus
  end,
}
