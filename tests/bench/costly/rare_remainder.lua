-- Few jobs come to the remainder, whose time grows with the digits of the quotient.
return {
  score = function(job)
    if job.gpus < 8 then
      return job.nodes
    end
    return 2.0 ^ (job.cpus % 1000) % 7.5
  end,
}
