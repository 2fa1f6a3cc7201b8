-- A guard against starving: make the weight more than all the other factors can add up to.

---@type moonrank.Policy
return {
  description = "A jump in priority once a job has waited too long.",
  params = {
    after = { type = "duration", default = "2d", help = "The wait past which a job is starving." },
    per_day = { default = 0, help = "Added for each further day, to put the longest wait first." },
  },
  score = function(job, p)
    if job.wait > p.after then
      return 1 + p.per_day * ((job.wait - p.after) / 86400)
    end
    return 0
  end,
  examples = {
    { job = { wait = "2d" }, want = 0 },
    { job = { wait = "2d1s" }, want = 1 },
    { job = { wait = "3d" }, params = { after = "1d", per_day = 0.5 }, want = 2 },
  },
}
