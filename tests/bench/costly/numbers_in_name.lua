-- A lookup with many expressions, over names that are all different.
return {
  score = function(job)
    local t = {}
    for n in job.name:gmatch("%d+") do
      t[#t + 1] = tonumber(n) % 50
    end
    return #t > 0 and math.max(table.unpack(t)) or 0
  end,
}
