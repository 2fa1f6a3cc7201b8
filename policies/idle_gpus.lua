-- Keeps GPUs busy: jobs that could use idle GPUs go ahead of those that would take the CPUs and
-- memory beside them. The score is the idle share of the cluster's GPUs, from 0 to 1.

---@type moonrank.Policy
return {
  description = "A bonus for jobs that fit the idle GPUs of their partition, while many are idle.",
  params = {
    min_idle = { default = 0, help = "No bonus while a smaller share of all GPUs is idle." },
  },
  needs = { machine = true },
  score = function(job, p, ctx)
    if job.gpus == 0 or job.gpus > job.partition_idle_gpus then
      return 0
    end
    local idle = 1 - ctx.running_gpus / math.max(ctx.cluster_gpus, 1)
    return idle >= p.min_idle and idle or 0
  end,
  examples = {
    {
      job = { gpus = 2, partition_idle_gpus = 4 },
      ctx = { cluster_gpus = 16, running_gpus = 12 },
      want = 0.25,
    },
    {
      name = "too few are idle in its partition",
      job = { gpus = 8, partition_idle_gpus = 4 },
      ctx = { cluster_gpus = 16 },
      want = 0,
    },
    { name = "no GPUs", job = { partition_idle_gpus = 4 }, ctx = { cluster_gpus = 16 }, want = 0 },
    {
      job = { gpus = 2, partition_idle_gpus = 4 },
      ctx = { cluster_gpus = 16, running_gpus = 12 },
      params = { min_idle = 0.5 },
      want = 0,
    },
  },
}
