return {
  score = function(job)
    local weights, problems = { nodes = 3 }, {}
    if job.gpus > 0 then weights.gpus = 50 end
    if job.qos == "high" then weights.cpus = 2 end
    if job.time_limit > 86400 then problems.long = true end
    if job.account == "" then problems.account = true end
    local sum = next(problems) == nil and 100 or 0
    for field, weight in pairs(weights) do
      sum = sum + weight * job[field]
    end
    return sum
  end,
}
