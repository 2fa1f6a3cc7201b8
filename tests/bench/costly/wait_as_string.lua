-- A lookup by a number that changes in every pass.
return {
  score = function(job)
    return #tostring(job.wait)
  end,
}
