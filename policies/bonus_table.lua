-- A bonus by user or account, from a file that is read again when it changes:
--
--   account,bonus,why
--   climate,500,paper deadline
--
-- For both users and accounts, add this policy twice.

---@type moonrank.Policy
return {
  description = "A bonus by user or account, from a file.",
  params = {
    file = { type = "file", default = {}, help = "CSV: the names first, and a column 'bonus'." },
    by = { default = "account", help = "The job's field to look up: account, user, group or qos." },
    otherwise = { default = 0, help = "The score of a job that is not listed." },
  },
  update = function(p)
    for name, row in pairs(p.file) do
      if (row[p.by] or name) ~= name then
        error(("file: rows are found by their first cell: put the column '%s' first"):format(p.by))
      elseif not math.type(row.bonus) then
        local form = "file: %s has %q under the header 'bonus': expected a number"
        error(form:format(name, row.bonus or "") .. " such as 1500 or -2.5")
      end
    end
  end,
  score = function(job, p)
    local row = p.file[job[p.by]]
    return row and row.bonus or p.otherwise
  end,
  examples = {
    { job = { account = "unlisted" }, want = 0 },
    { job = { account = "bio" }, params = { file = { bio = { bonus = 500 } } }, want = 500 },
    { job = { user = "al" }, params = { by = "user", file = { al = { bonus = -5 } } }, want = -5 },
  },
}
