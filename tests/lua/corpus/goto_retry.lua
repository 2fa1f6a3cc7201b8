return {
  score = function(job)
    local limit, points = math.min(job.time_limit, 604800), 0
    ::again::
    if limit > 3600 then
      limit, points = limit / 2, points - 10
      goto again
    end
    return points
  end,
}
