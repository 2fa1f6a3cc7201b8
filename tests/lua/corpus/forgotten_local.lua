-- luacheck: globals whole bonus parts
local function hours(seconds)
  whole = seconds // 3600
  return whole + (seconds % 3600 > 0 and 1 or 0)
end

return {
  score = function(job)
    if job.gpus > 0 then
      bonus = 50 * job.gpus
    else
      bonus = 0
    end
    if job.qos == "debug" then
      return bonus
    end
    parts = {}
    for word in job.partitions:gmatch("[^,]+") do
      parts[#parts + 1] = word
    end
    return bonus + hours(job.wait) + #parts
  end,
}
