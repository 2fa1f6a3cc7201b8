local tiers = {
  { name = "small", nodes = 4, limits = { normal = 3600, high = 7200 } },
  { name = "medium", nodes = 64, limits = { normal = 14400 } },
  { name = "large", nodes = math.huge, limits = {} },
}
local worth = { small = 1, medium = 20, large = 300 }

local function tier_of(nodes)
  local i = 1
  while nodes > tiers[i].nodes do
    i = i + 1
  end
  return tiers[i], i
end

return {
  score = function(job)
    local tier, rank = tier_of(job.nodes)
    local limit = tier.limits[job.qos] or tier.limits.normal or 86400
    local cleaned, digits = job.name:upper():gsub("%d", "")
    local reasons = {}
    if job.time_limit > limit then
      reasons[#reasons + 1] = "long"
    end
    if digits > 1 or #cleaned == 0 then
      table.insert(reasons, "unnamed")
    end
    return worth[tier.name] * rank - #reasons - (next(reasons) and 1 or 0)
  end,
}
