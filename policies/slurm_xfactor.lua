-- What SchedMD's site_factor/xfactor plugin computes, under the same parameter names, for sites
-- that move from it. It divides seconds by minutes, so it is 60 times the usual expansion factor.
-- The plugin's product wraps at 32 bits; this one does not.

---@type moonrank.Policy
return {
  description = "SchedMD's xfactor plugin: weight * round(seconds waited / minutes asked for).",
  params = {
    xfactor_min_time = { default = 1, help = "In minutes. Shorter limits count as this." },
    xfactor_max = { default = 2147483645, help = "The highest score, after xfactor_weight." },
    xfactor_weight = { default = 1, help = "Multiplies the rounded ratio." },
  },
  score = function(job, p)
    local minutes = math.max(math.ceil(job.time_limit / 60), p.xfactor_min_time, 1)
    local ratio = (job.wait / minutes + 0.5) // 1
    return math.min(p.xfactor_max, p.xfactor_weight * ratio)
  end,
  examples = {
    { job = { wait = "1h", time_limit = "1h" }, want = 60 },
    { job = { wait = 25, time_limit = "10m" }, want = 3 },
    { job = { wait = "1h", time_limit = math.huge }, want = 0 },
    {
      job = { wait = 85900, time_limit = "2m" },
      params = { xfactor_min_time = 2, xfactor_max = 10000000, xfactor_weight = 100000 },
      want = 10000000,
    },
  },
}
