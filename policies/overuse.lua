-- A penalty for accounts that have used up their award, as at the Oak Ridge Leadership Computing
-- Facility. The default penalties are in days of waiting. Let accounting rewrite the file:
--
--   account,award,used
--   fusion,1000000,1100000

---@type moonrank.Policy
return {
  description = "A penalty for accounts past their allocation, and a larger one far past it.",
  params = {
    awards = { type = "file", default = {}, help = "CSV with the columns account, award, used." },
    far = { default = 1.25, help = "Use above this multiple of the award is far past it." },
    penalty = { default = 30, help = "For use from the award up to that." },
    far_penalty = { default = 365, help = "For use above that." },
  },
  update = function(p)
    for account, row in pairs(p.awards) do
      if (row.account or account) ~= account then
        error("awards: rows are found by their first cell: put the column 'account' first")
      end
      for _, header in ipairs({ "award", "used" }) do
        if not math.type(row[header]) then
          local form = "awards: %s has %q under the header '%s': expected a number"
          error(form:format(account, row[header] or "", header) .. " such as 1500 or 2.5")
        end
      end
    end
  end,
  score = function(job, p)
    local row = p.awards[job.account]
    if not row or row.used < row.award then
      return 0
    elseif row.used <= row.award * p.far then
      return -p.penalty
    end
    return -p.far_penalty
  end,
  examples = {
    { job = { account = "unlisted" }, want = 0 },
    { job = { account = "a" }, params = { awards = { a = { award = 100, used = 99 } } }, want = 0 },
    { job = { account = "a" }, params = { awards = { a = { award = 8, used = 10 } } }, want = -30 },
    { job = { account = "a" }, params = { awards = { a = { award = 7, used = 9 } } }, want = -365 },
  },
}
