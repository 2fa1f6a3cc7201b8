local function gpus_asked(job)
  local tres = job.extra.tres
  if tres == nil or tres == "" then
    return nil, 0
  end
  local kind, count = string.match(tres, "gres/gpu:(%w+)=(%d+)")
  if kind then
    return kind, tonumber(count)
  end
  return "any", tonumber(tres:match("gres/gpu=(%d+)")) or 0
end

return {
  score = function(job)
    local kind, count = gpus_asked(job)
    local weights = { a100 = 4, v100 = 2, any = 1 }
    return kind and weights[kind] * count * job.wait / 3600 or 0
  end,
}
