return {
  peers = { "user" },
  score = function(job, _, ctx)
    local shares = { job.cpus / ctx.cluster_cpus, job.nodes / ctx.cluster_nodes, job.gpus / 64 }
    table.sort(shares)
    local load = job.peers.running_cpus / ctx.cluster_cpus
    return 1000 * math.exp(-shares[#shares] - load) / math.sqrt(job.peers.rank + 1)
  end,
}
