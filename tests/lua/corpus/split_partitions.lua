local worth = { gpu = 30, long = -10, debug = 5 }

local function split(text, separator)
  local parts = {}
  for part in string.gmatch(text, "([^" .. separator .. "]+)") do
    table.insert(parts, part)
  end
  return parts
end

return {
  score = function(job)
    local parts, total = split(job.partitions, ","), 0
    for _, name in pairs(parts) do
      total = total + (worth[name] or 0)
    end
    return #parts > 0 and total / #parts or 0
  end,
}
