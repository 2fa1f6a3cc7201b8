-- The simplest lookup, whose entries no two jobs share.
return {
  score = function(job)
    return #job.id
  end,
}
