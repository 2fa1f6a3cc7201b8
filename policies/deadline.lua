-- Grid Engine's deadline urgency. It reaches 1 at the latest start that still meets the deadline,
-- and stays there. A weight of 3600000 gives 1000 points an hour before that.

---@type moonrank.Policy
return {
  description = "Urgency that grows as the latest start that meets the job's deadline comes near.",
  score = function(job, _, ctx)
    if job.deadline == math.huge then
      return 0
    end
    -- Without a limit, nothing says how early it must start: count to the deadline itself.
    local needs = job.time_limit < math.huge and job.time_limit or 0
    return 1 / math.max(1, job.deadline - needs - ctx.now)
  end,
  examples = {
    { job = { time_limit = "1h" }, want = 0 },
    { job = { time_limit = 600, deadline = 2000 }, ctx = { now = 1000 }, want = 1 / 400 },
    { job = { time_limit = 600, deadline = 2000 }, ctx = { now = 1900 }, want = 1 },
    { job = { time_limit = math.huge, deadline = 2000 }, ctx = { now = 1000 }, want = 1 / 1000 },
  },
}
