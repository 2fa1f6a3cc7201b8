-- A piecewise linear curve of hours waited, for each QOS.
local curves = {
  high = { { 0, 100 }, { 1, 400 }, { 24, 1000 } },
  low = { { 0, 0 }, { 168, 50 } },
  default = { { 0, 0 }, { 12, 100 }, { 48, 300 }, { 168, 500 } },
}

local function interpolate(points, x)
  if x <= points[1][1] then
    return points[1][2]
  end
  for i = 2, #points do
    local x0, y0 = table.unpack(points[i - 1])
    local x1, y1 = table.unpack(points[i])
    if x < x1 then
      return y0 + (y1 - y0) * (x - x0) / (x1 - x0)
    end
  end
  return points[#points][2]
end

return {
  score = function(job)
    return interpolate(curves[job.qos] or curves.default, job.wait / 3600)
  end,
}
