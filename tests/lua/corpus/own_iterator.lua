local steps = { [1] = 5, [16] = 50, [128] = 400 }

local function sorted_pairs(keys, values)
  local i = 0
  return function()
    i = i + 1
    return keys[i], values[keys[i]]
  end
end

return {
  score = function(job)
    local best = 0
    for least, points in sorted_pairs({ 1, 16, 128 }, steps) do
      best = job.nodes >= least and points or best
    end
    for least in next, steps do
      best = best + (job.cpus > least and 1 or 0)
    end
    return best
  end,
}
