-- Moab's bypass factor: a job gains each time that a job ranked below it starts first.

---@type moonrank.Policy
return {
  description = "Jobs gain priority for each lower job that has started past them.",
  params = {
    cap = { default = math.huge, help = "The count stops here, before the weight is applied." },
  },
  needs = { bypassed = true },
  score = function(job, p)
    return math.min(job.bypassed, p.cap)
  end,
  examples = {
    { job = {}, want = 0 },
    { job = { bypassed = 12 }, want = 12 },
    { job = { bypassed = 12 }, params = { cap = 5 }, want = 5 },
  },
}
