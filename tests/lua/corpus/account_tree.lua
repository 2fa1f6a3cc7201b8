local parent = { hep = "physics", physics = "science", chem = "science", science = "root" }
local bonus = { hep = 5, science = 100, root = 1 }

return {
  score = function(job)
    local account, total = job.account, 0
    while account do
      total = total + (bonus[account] or 0)
      account = parent[account]
    end
    return total
  end,
}
