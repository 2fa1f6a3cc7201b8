local Tariff = { rate = { high = 2, low = 0.5 } }

function Tariff:rate_of(qos)
  return self.rate[qos] or 1
end

function Tariff:charge(job)
  local whole, fraction = math.modf(math.min(job.time_limit, 86400) / 3600)
  return self:rate_of(job.qos) * job.cpus * (whole + (fraction > 0 and 1 or 0))
end

return {
  score = function(job)
    return -math.log(1 + Tariff:charge(job), 2)
  end,
}
