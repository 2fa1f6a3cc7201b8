-- The expansion factor: a job's wait, measured in its own time limit.
-- With `base: 1` and a `cap`, this is Moab's XFACTOR.

---@type moonrank.Policy
return {
  description = "Expansion factor: short jobs gain priority faster than long ones.",
  params = {
    min_time = { type = "duration", default = "10m", help = "Shorter limits count as this." },
    cap = { type = "number", default = math.huge, help = "The highest score, before the weight." },
    base = { type = "number", default = 0, help = "The score of a job that has not waited." },
  },
  score = function(job, p)
    -- The 1 keeps a limit of 0 from dividing by zero when min_time is 0 too.
    local limit = math.max(job.time_limit, p.min_time, 1)
    return math.min(p.base + job.wait / limit, p.cap)
  end,
  examples = {
    { job = { wait = "1h", time_limit = "30m" }, want = 2 },
    { job = { wait = "24h", time_limit = "1m" }, want = 144 },
    { job = { wait = "24h", time_limit = "1m" }, params = { min_time = 0 }, want = 1440 },
    { job = { wait = "1h", time_limit = math.huge }, want = 0 },
    { job = { wait = "1h", time_limit = "30m" }, params = { base = 1 }, want = 3 },
    { job = { wait = "9h", time_limit = "30m" }, params = { base = 1, cap = 5 }, want = 5 },
  },
}
