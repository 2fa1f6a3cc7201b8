local DAYS = { "mon", "tue", "wed", "thu", "fri", "sat", "sun" }
local weekend = { sat = true, sun = true }
local by_hour = {}
for hour = 0, 23 do
  by_hour[hour] = (hour < 7 or hour > 19) and 2 or 1
end
local by_gpus = { [0] = 0, 10, 25, [4] = 60, [8] = 150 }

return {
  score = function(job, _, ctx)
    local factor = weekend[DAYS[ctx.weekday]] and 3 or by_hour[ctx.hour]
    return factor * (by_gpus[job.gpus] or job.gpus) + (ctx.now - job.submit) % 60
  end,
}
