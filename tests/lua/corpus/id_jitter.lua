return {
  score = function(job)
    local number, task = job.id:match("^(%d+)_?(%d*)")
    local hash = 0
    for i = 1, #job.user do
      hash = (hash * 31 + job.user:byte(i)) % 1009
    end
    return tonumber(number) % 7 + hash - (task ~= "" and 3 or 0)
  end,
}
