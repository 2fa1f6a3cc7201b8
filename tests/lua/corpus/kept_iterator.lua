local function words(text)
  return text:gmatch("%w+")
end

return {
  score = function(job)
    local next_word = words(job.name)
    local first, second = next_word(), next_word()
    local score = #(first or "") + (tonumber(second) or 0)
    for partition in words(job.partitions) do
      score = score + #partition * job.nodes
    end
    return score
  end,
}
