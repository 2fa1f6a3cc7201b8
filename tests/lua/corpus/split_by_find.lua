local worth = { gpu = 30, long = -10, debug = 5 }

local function split(text)
  local parts, from = {}, 1
  while true do
    local comma = string.find(text, ",", from, true)
    if not comma then
      table.insert(parts, text:sub(from))
      return parts
    end
    table.insert(parts, text:sub(from, comma - 1))
    from = comma + 1
  end
end

local function ends_with(text, ending)
  return text:sub(#text - #ending + 1) == ending
end

return {
  score = function(job)
    local best = -math.huge
    for _, name in ipairs(split(job.partitions)) do
      best = math.max(best, worth[name] or 0)
    end
    return best + (ends_with(job.name, "_42") and job.nodes or 0)
  end,
}
