local terms = {}

return {
  score = function(job)
    for i = 1, job.gpus do
      terms[i] = job.nodes
    end
    return #terms
  end,
}
