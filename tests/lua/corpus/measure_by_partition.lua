local rules = { gpu = { field = "gpus", weight = 10 }, long = { field = "memory", weight = 0.001 } }

return {
  score = function(job)
    local rule = rules[job.partition] or { field = "nodes", weight = 1 }
    return job[rule.field] * rule.weight
  end,
}
