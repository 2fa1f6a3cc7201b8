local parent = { hep = "physics", physics = "science", chem = "science" }

local function depth(account)
  if not parent[account] then
    return 0
  end
  return 1 + depth(parent[account])
end

return {
  score = function(job)
    return job.fairshare * 1000 / 2 ^ depth(job.account)
  end,
}
