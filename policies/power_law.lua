-- One tunable formula for the queue orders of the research literature:
--
--   a * log(wait + 1) - b * log(max(limit, min_time)) - c * log(cpus)
--
--   a  b   c
--   1  0   0   first come, first served
--   0  1   0   shortest first
--   0  1   1   smallest area first
--   1  1   0   expansion factor
--   3  3  -1   WFP3
--
-- Logarithms are small, so use a weight of 1000 or more.

local YEAR = 365 * 86400

---@type moonrank.Policy
return {
  description = "A power law in wait, time limit and CPUs; jobs past a wait threshold go first.",
  params = {
    a = { default = 1, help = "The exponent of the wait." },
    b = { default = 1, help = "The exponent of the time limit. No limit counts as a year." },
    c = { default = 0, help = "The exponent of the CPUs; below 0 it favours wide jobs." },
    min_time = { type = "duration", default = "10m", help = "Shorter limits count as this." },
    threshold = { type = "duration", default = "unlimited", help = "Longer waits go first." },
    offset = { default = 200, help = "Added to every score, since priorities stop at 1." },
  },
  score = function(job, p)
    if job.wait > p.threshold then
      -- Far above the formula's reach, and the longest wait first.
      return p.offset + 1000 + (job.wait - p.threshold) / 1000
    end
    local limit = math.max(math.min(job.time_limit, YEAR), p.min_time, 1)
    return p.offset
      + p.a * math.log(job.wait + 1)
      - p.b * math.log(limit)
      - p.c * math.log(math.max(job.cpus, 1))
  end,
  examples = {
    { job = { wait = 3599, time_limit = "1h" }, want = 200 },
    { job = { wait = 0, time_limit = "1m" }, params = { offset = 0 }, want = -math.log(600) },
    {
      name = "WFP3",
      job = { wait = 7199, time_limit = "1h", cpus = 16 },
      params = { a = 3, b = 3, c = -1, offset = 0 },
      want = math.log(2 ^ 3 * 16),
    },
    { job = { wait = 90400 }, params = { threshold = "1d" }, want = 1204 },
  },
}
