return {
  params = { decay = 0.8 },
  score = function(job, p)
    local points = 1000
    for _ = 1, job.restarts do
      points = points * p.decay
    end
    local days = job.wait // 86400
    repeat
      points, days = points + 7, days - 1
    until days < 0
    return points
  end,
}
