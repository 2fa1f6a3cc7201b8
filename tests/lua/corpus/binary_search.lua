local edges = { 60, 600, 1800, 3600, 7200, 14400, 43200, 86400, 259200 }

return {
  score = function(job)
    local low, high = 1, #edges
    while low < high do
      local middle = (low + high) // 2
      if edges[middle] < job.time_limit then
        low = middle + 1
      else
        high = middle
      end
    end
    return 100 * (#edges - low)
  end,
}
