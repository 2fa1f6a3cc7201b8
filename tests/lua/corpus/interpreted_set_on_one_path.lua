-- luacheck: globals bonus
return {
  score = function(job)
    if job.gpus > 0 then
      bonus = 50 * job.gpus
    end
    return job.nodes + (bonus or 0)
  end,
}
