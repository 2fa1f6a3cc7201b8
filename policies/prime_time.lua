-- Prime time, as in PBS: people wait for results by day, so long jobs do best when they are away.
-- Hours are in the time zone of the process.

---@type moonrank.Policy
return {
  description = "Favours short jobs on working days, and long ones at night and at weekends.",
  params = {
    short = { type = "duration", default = "4h", help = "A job up to this limit is short." },
    from_hour = { default = 8, help = "Prime time begins at this hour, Monday to Friday." },
    to_hour = { default = 18, help = "It ends at this hour." },
  },
  init = function(p)
    assert(0 <= p.from_hour and p.from_hour <= p.to_hour and p.to_hour <= 24,
      "expected 0 <= from_hour <= to_hour <= 24")
  end,
  score = function(job, p, ctx)
    local is_prime = ctx.weekday <= 5 and ctx.hour >= p.from_hour and ctx.hour < p.to_hour
    local is_short = job.time_limit <= p.short
    return is_prime == is_short and 1 or 0
  end,
  examples = {
    { job = { time_limit = "1h" }, ctx = { weekday = 2, hour = 8 }, want = 1 },
    { job = { time_limit = "1d" }, ctx = { weekday = 2, hour = 8 }, want = 0 },
    { job = { time_limit = "1h" }, ctx = { weekday = 2, hour = 18 }, want = 0 },
    { job = { time_limit = "1d" }, ctx = { weekday = 6, hour = 12 }, want = 1 },
  },
}
