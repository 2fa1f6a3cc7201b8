-- The expansion factor as a factor from 0 to 1, like Slurm's own: give it a weight of the same
-- order as theirs. PriorityMaxAge does not apply.

---@type moonrank.Policy
return {
  description = "Wait over time limit, scaled to reach 1 at max_ratio.",
  params = {
    min_time = { type = "duration", default = "10m", help = "Shorter limits count as this." },
    max_ratio = { type = "number", default = 10, help = "The ratio that earns the full weight." },
  },
  init = function(p)
    assert(p.max_ratio > 0, "max_ratio must be above 0")
  end,
  score = function(job, p)
    local limit = math.max(job.time_limit, p.min_time, 1)
    return math.min(1, job.wait / limit / p.max_ratio)
  end,
  examples = {
    { job = { wait = "2h", time_limit = "1h" }, want = 0.2 },
    { job = { wait = "10m", time_limit = "1m" }, want = 0.1 },
    { job = { wait = "7d", time_limit = "1h" }, want = 1 },
    { job = { wait = "2h", time_limit = "1h" }, params = { max_ratio = 4 }, want = 0.5 },
  },
}
