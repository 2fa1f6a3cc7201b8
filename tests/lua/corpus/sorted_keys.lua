local steps = { [1] = 5, [16] = 50, [128] = 400 }

return {
  score = function(job)
    local keys = {}
    for least in pairs(steps) do
      keys[#keys + 1] = least
    end
    table.sort(keys, function(a, b)
      return a > b
    end)
    for _, least in ipairs(keys) do
      if job.nodes >= least then
        return steps[least]
      end
    end
    return 0
  end,
}
