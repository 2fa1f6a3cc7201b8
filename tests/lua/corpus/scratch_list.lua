local found = {}

return {
  score = function(job)
    local count = 0
    for _, amount in ipairs({ job.gpus, job.restarts, job.nice }) do
      if amount > 0 then
        count = count + 1
        found[count] = amount
      end
    end
    local product = 1
    for i = 1, count do
      product = product * found[i]
    end
    return product
  end,
}
