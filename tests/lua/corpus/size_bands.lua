-- Bands of node counts, searched from the top.
local BANDS = { { 256, 5000 }, { 64, 1200 }, { 8, 100 } }

return {
  score = function(job)
    for _, band in ipairs(BANDS) do
      local least, bonus = table.unpack(band)
      if job.nodes >= least then
        return bonus
      end
    end
    return 0
  end,
}
