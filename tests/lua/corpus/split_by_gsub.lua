local function split(text, separator)
  local fields = {}
  text:gsub("([^" .. separator .. "]+)", function(field) fields[#fields + 1] = field end)
  return fields
end

return {
  score = function(job)
    local partitions, digits = split(job.partitions, ","), 0
    if job.nodes > 1 then
      job.name:gsub("(%a*)(%d)", function(letters, digit)
        digits = digits + #letters + digit * job.nodes
      end)
    end
    return #partitions * 10 + #(partitions[2] or "") + digits
  end,
}
