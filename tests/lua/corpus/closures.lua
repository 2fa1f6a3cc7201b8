local function scaled(factor, f)
  return function(...)
    return factor * f(...)
  end
end

local hours = scaled(1 / 3600, function(job)
  return job.wait
end)

local function mean(...)
  local total, values = 0, table.pack(...)
  for i = 1, values.n do
    total = total + values[i]
  end
  return total / select("#", ...)
end

return {
  score = function(job)
    local points = 0
    local function add(condition, amount)
      if condition then
        points = points + amount
      end
    end
    add(job.gpus > 0, 10)
    add(job.reservation ~= "", 1000)
    add(job.name:sub(1, 5) == "train", mean(hours(job), job.nodes, 3))
    return points
  end,
}
