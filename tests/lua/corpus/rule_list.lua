local rules = {
  { when = { user = "^svc_" }, points = -1000, final = true },
  { when = { account = "^bio", qos = "^high$" }, points = 700 },
  { when = { name = "^ci%-" }, points = 250, max_nodes = 4 },
  { when = { partition = "gpu" }, points = 20 },
}

local function applies(rule, job)
  for field, pattern in pairs(rule.when) do
    if not string.find(job[field], pattern) then
      return false
    end
  end
  return job.nodes <= (rule.max_nodes or math.huge)
end

return {
  score = function(job)
    local total = 0
    for _, rule in ipairs(rules) do
      if not applies(rule, job) then
        goto continue
      end
      total = total + rule.points
      if rule.final then
        break
      end
      ::continue::
    end
    return total
  end,
}
