---@type moonrank.Policy
return {
  description = "How many such jobs fit into an hour.",
  score = function(job)
    return 3600 / math.max(job.time_limit, 1)
  end,
  examples = {
    { job = { time_limit = "10m" }, want = 6 },
  },
}
