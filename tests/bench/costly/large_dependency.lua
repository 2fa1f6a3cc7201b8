-- The kernel depends on all items of a table, which must be compared after every update.
local shapes = {}
for i = 0, 4999 do
  shapes["user" .. i] = i % 2 == 0 and math.sqrt or math.abs
end

return {
  update = function() end,
  score = function(job)
    return shapes[job.user](job.cpus)
  end,
}
