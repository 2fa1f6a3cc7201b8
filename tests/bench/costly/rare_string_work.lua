-- Few jobs come to the patterns, but a kernel runs them for all.
return {
  score = function(job)
    if job.gpus < 8 then
      return job.nodes
    end
    local words = job.comment:lower():gsub("[^%w]+", " ")
    return #words + (tonumber(words:match("prio (%d+)")) or 0) + #job.comment:rep(20):upper()
  end,
}
