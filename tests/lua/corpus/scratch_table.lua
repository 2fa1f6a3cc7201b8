local terms, by_qos = {}, { low = 0 }

return {
  score = function(job)
    terms[1], terms[2], terms[3] = job.wait / 3600, job.nodes + 0.25, job.gpus * 10 + 0.125
    by_qos.high, by_qos.normal = 2 * job.cpus, job.cpus
    local sum = 0
    for i = 1, #terms do
      sum = sum + terms[i] / i
    end
    return sum + math.max(table.unpack(terms)) + (by_qos[job.qos] or 1)
  end,
}
