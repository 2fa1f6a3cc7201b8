return {
  score = function(job)
    local nodes, doublings = job.nodes, 0
    while nodes > 1 do
      nodes = nodes >> 1
      doublings = doublings + 1
    end
    local is_power = job.nodes & (job.nodes - 1) == 0
    return doublings * 10 + (is_power and 5 or 0)
  end,
}
