local bonus = {
  ["physics/high"] = 900,
  ["chem/*"] = 40,
  ["*/debug"] = 300,
  ["hep/wide"] = 77,
}

return {
  score = function(job)
    local shape = job.nodes >= 32 and "wide" or "narrow"
    local keys = {
      job.account .. "/" .. job.qos,
      string.format("%s/%s", job.account, shape),
      job.account .. "/*",
      table.concat({ "*", job.qos }, "/"),
    }
    for i = 1, #keys do
      if bonus[keys[i]] then
        return bonus[keys[i]]
      end
    end
  end,
}
