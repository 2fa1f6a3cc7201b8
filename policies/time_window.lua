-- A bonus between two dates, such as the week before a course's deadline.

---@type table<string, boolean>
local is_listed = {}

-- 2023-11-13 and 2023-11-20, UTC.
local week = { from = 1699833600, to = "2023-11-20T00:00:00Z", accounts = { "cs101" } }

---@type moonrank.Policy
return {
  description = "A bonus for the jobs of some accounts between two times.",
  params = {
    from = { type = "time", default = 0, help = "When the bonus begins, as in 2025-03-10T08:00." },
    to = { type = "time", default = math.huge, help = "When it ends. This moment is outside." },
    accounts = { type = "table", default = {}, help = "The accounts that get it: [cs101, cs102]." },
  },
  init = function(p)
    assert(p.from < p.to, "`to` must be later than `from`")
    for key, account in pairs(p.accounts) do
      assert(math.type(key) == "integer", "accounts must be a list, as in [cs101, cs102]")
      is_listed[tostring(account)] = true
    end
  end,
  score = function(job, p, ctx)
    return is_listed[job.account] and ctx.now >= p.from and ctx.now < p.to and 1 or 0
  end,
  examples = {
    { job = { account = "cs101" }, params = week, ctx = { now = 1699833600 }, want = 1 },
    { job = { account = "cs101" }, params = week, ctx = { now = 1699833599 }, want = 0 },
    { job = { account = "cs101" }, params = week, ctx = { now = 1700438400 }, want = 0 },
    { job = { account = "physics" }, params = week, ctx = { now = 1700000000 }, want = 0 },
  },
}
