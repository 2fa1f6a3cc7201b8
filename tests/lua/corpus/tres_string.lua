local function parse(text)
  local amounts = {}
  for item in string.gmatch(text or "", "([^,]+)") do
    local name, amount = item:match("^([^=]+)=(.+)$")
    if name then amounts[name] = tonumber(amount) or amount end
  end
  return amounts
end

return {
  score = function(job)
    local tres = parse(job.extra.tres)
    return (tres["gres/gpu"] or 0) * (tres["gres/gpu:a100"] and 300 or 100) + job.wait / 60
  end,
}
