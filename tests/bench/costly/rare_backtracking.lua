-- Few jobs come to a pattern that takes long to fail.
return {
  score = function(job)
    if job.gpus < 8 then
      return job.nodes
    end
    return job.comment:find("^.*e.*e.*!$") or 0
  end,
}
