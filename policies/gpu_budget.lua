-- A soft budget: nothing is blocked, but GPU jobs wait behind others once the budget is spent. The
-- penalty grows from 0 at the budget to -1 at twice the budget. A job counts once it has ended.

---@type moonrank.Policy
return {
  description = "A penalty for the GPU jobs of accounts or users that are over their GPU hours.",
  params = {
    hours = { default = 1000, help = "The GPU hours that each may use within the window." },
    budgets = { type = "table", default = {}, help = "Other budgets, by name: {vision: 5000}." },
    window = { type = "duration", default = "7d", help = "Jobs that ended this recently count." },
    per_user = { default = false, help = "Each user has a budget, rather than each account." },
  },
  needs = function(p)
    return { history = p.window }
  end,
  init = function(p)
    assert(p.hours >= 0, "`hours` must be 0 or more")
    for name, hours in pairs(p.budgets) do
      local is_valid = type(name) == "string" and type(hours) == "number" and hours >= 0
      assert(is_valid, "budgets must map names to hours, as in {vision: 5000, '2024': 100}")
    end
  end,
  score = function(job, p)
    local used = p.per_user and job.user_gpu_hours or job.account_gpu_hours
    local budget = p.budgets[p.per_user and job.user or job.account] or p.hours
    if job.gpus == 0 or used <= budget then
      return 0
    end
    return -math.min(used / budget - 1, 1)
  end,
  examples = {
    { job = { gpus = 1, account_gpu_hours = 1000 }, want = 0 },
    { job = { gpus = 1, account_gpu_hours = 1250 }, want = -0.25 },
    { job = { gpus = 1, account_gpu_hours = 9000 }, want = -1 },
    { name = "no GPUs", job = { account_gpu_hours = 9000 }, want = 0 },
    {
      job = { gpus = 1, user = "alice", user_gpu_hours = 15 },
      params = { per_user = true, budgets = { alice = 10 } },
      want = -0.5,
    },
  },
}
