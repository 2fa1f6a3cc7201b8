-- A lookup by several fields, whose combinations are nearly all different.
local boosts = { ["user7/app3/64"] = 50 }

return {
  score = function(job)
    return boosts[job.user .. "/" .. job.application .. "/" .. job.cpus] or 0
  end,
}
