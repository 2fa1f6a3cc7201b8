local teams = {
  physics = { "alice", "bob" },
  chem = { "carol" },
  hep = {},
}

local function contains(list, wanted)
  for _, item in ipairs(list or {}) do
    if item == wanted then
      return true
    end
  end
  return false
end

return {
  score = function(job)
    local is_admin = contains({ "root", "svc_backup" }, job.user:lower())
    return (contains(teams[job.account], job.user) and 50 or 0) + (is_admin and 1 or 0)
  end,
}
