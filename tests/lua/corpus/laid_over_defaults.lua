local DEFAULTS = { base = 10, per_gpu = 5, cap = 100 }
local BY_QOS = { normal = { base = 50 }, high = { per_gpu = 30, cap = 200 } }

local function lay_over(settings, changes)
  for key, value in pairs(changes or {}) do settings[key] = value end
  return settings
end

return {
  score = function(job)
    local settings = lay_over(lay_over({}, DEFAULTS), BY_QOS[job.qos])
    return math.min(settings.cap, settings.base + settings.per_gpu * job.gpus)
  end,
}
