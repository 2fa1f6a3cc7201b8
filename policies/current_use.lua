-- Fair share with no memory: what counts is what the user holds at this moment.

---@type moonrank.Policy
return {
  description = "A penalty for the CPUs and GPUs that the job's owner is running now.",
  params = {
    per_cpu = { default = 1, help = "The penalty for each running CPU." },
    per_gpu = { default = 16, help = "The penalty for each running GPU." },
  },
  peers = { "user" },
  score = function(job, p)
    return -(p.per_cpu * job.peers.running_cpus + p.per_gpu * job.peers.running_gpus)
  end,
  examples = {
    { job = {}, want = 0 },
    { job = { peers = { running_cpus = 32, running_gpus = 2 } }, want = -64 },
    {
      job = { peers = { running_cpus = 32, running_gpus = 2 } },
      params = { per_cpu = 0, per_gpu = 1 },
      want = -2,
    },
  },
}
