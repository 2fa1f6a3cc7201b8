-- Most jobs need an integer past 2^53, which the interpreter handles in a few instructions.
return {
  score = function(job)
    return (job.submit * job.memory * job.cpus) % 1000
  end,
}
