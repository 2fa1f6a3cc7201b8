local price = { matlab = 10, ansys = 50 }

return {
  score = function(job)
    local cost = 0
    for item in (job.extra.licenses or ""):gmatch("[^,]+") do
      local name, count = item:match("^(%w+):?(%d*)$")
      cost = cost + (price[name] or 1) * (tonumber(count) or 1)
    end
    return -cost
  end,
}
