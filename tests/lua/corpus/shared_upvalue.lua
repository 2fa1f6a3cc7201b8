local current, total

local function add(field, weight)
  total = total + current[field] * weight
end

return {
  score = function(job)
    current, total = job, 0
    add("cpus", 0.5)
    add("gpus", 20)
    return total
  end,
}
