local settings = { physics = 10, chem = { base = 5, per_node = 2 }, hep = "unlimited" }

return {
  score = function(job)
    local setting = settings[job.account]
    if type(setting) == "table" then
      return setting.base + setting.per_node * job.nodes
    elseif type(setting) == "number" then
      return setting
    end
    return setting == "unlimited" and math.maxinteger or nil
  end,
}
