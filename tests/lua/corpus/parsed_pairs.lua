local price = { cpu = 1, ["gres/gpu"] = 30 }

local function parse(text)
  local amounts = {}
  for name, amount in (text or ""):gmatch("([^,=]+)=(%d+)") do
    amounts[name] = tonumber(amount)
  end
  return amounts
end

return {
  score = function(job)
    local bill = 0
    for name, amount in pairs(parse(job.extra.tres)) do
      bill = bill + (price[name] or 5) * amount
    end
    return job.wait // 60 - bill
  end,
}
