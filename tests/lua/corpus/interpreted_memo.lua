local cache = {}

return {
  score = function(job)
    cache[job.user] = cache[job.user] or #job.user
    return cache[job.user]
  end,
}
