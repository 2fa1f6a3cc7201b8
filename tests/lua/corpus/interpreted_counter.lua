local seen = 0

return {
  score = function(job)
    seen = seen + 1
    return job.nodes + seen
  end,
}
