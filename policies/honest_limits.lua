-- Backfill plans by time limits, so it works best when they are close to the real run times.

---@type moonrank.Policy
return {
  description = "A bonus, from 0 to 1, for users whose time limits are close to their run times.",
  params = {
    window = { type = "duration", default = "7d", help = "Jobs that ended this recently count." },
    min_jobs = { default = 5, help = "A user with fewer finished jobs gets `newcomer` instead." },
    newcomer = { default = 0.5, help = "The score of a user who has too few finished jobs." },
  },
  needs = function(p)
    return { history = p.window }
  end,
  score = function(job, p)
    if job.user_finished_jobs < p.min_jobs then
      return p.newcomer
    end
    return job.user_limit_used
  end,
  examples = {
    { job = { user_finished_jobs = 20, user_limit_used = 0.9 }, want = 0.9 },
    { job = { user_finished_jobs = 5, user_limit_used = 0.1 }, want = 0.1 },
    { job = { user_finished_jobs = 4, user_limit_used = 0.1 }, want = 0.5 },
  },
}
