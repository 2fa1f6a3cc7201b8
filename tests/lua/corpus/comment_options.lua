local function options(text)
  local found = {}
  for key, value in text:gmatch("(%w+)=(%S+)") do
    found[key] = tonumber(value)
  end
  return found
end

return {
  params = { most = 100 },
  score = function(job, p)
    local given = options(job.comment)
    return math.min(given.boost or 0, p.most) + 10 * (given.prio or 0)
  end,
}
