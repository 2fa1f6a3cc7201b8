-- A bonus by node count, as at the Oak Ridge Leadership Computing Facility. The default bands are
-- in days of waiting: make the weight what one day of age is worth.

---@type moonrank.Policy
return {
  description = "A bonus for large jobs, by band of node count.",
  params = {
    bands = {
      type = "table",
      default = {
        { nodes = 64, bonus = 1 },
        { nodes = 256, bonus = 4 },
        { nodes = 1024, bonus = 8 },
      },
      help = "A list of {nodes, bonus}. A job gets the bonus of the highest band that it reaches.",
    },
  },
  init = function(p)
    for key, band in pairs(p.bands) do
      local valid = type(band) == "table" and math.type(band.nodes) and math.type(band.bonus)
      assert(valid and math.type(key), "bands: expected a list such as [{nodes: 64, bonus: 1}]")
    end
    table.sort(p.bands, function(a, b)
      return a.nodes < b.nodes
    end)
  end,
  score = function(job, p)
    local bonus = 0
    for _, band in ipairs(p.bands) do
      if job.nodes >= band.nodes then
        bonus = band.bonus
      end
    end
    return bonus
  end,
  examples = {
    { job = { nodes = 63 }, want = 0 },
    { job = { nodes = 64 }, want = 1 },
    { job = { nodes = 5000 }, want = 8 },
    {
      job = { nodes = 20 },
      params = { bands = { { nodes = 16, bonus = 50 }, { nodes = 4, bonus = 10 } } },
      want = 50,
    },
  },
}
