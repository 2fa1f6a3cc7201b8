-- WFP, as the Argonne Leadership Computing Facility orders its queues: large jobs age faster.
--
--   wait^2 / limit^3 * project weight * nodes / cluster nodes
--
-- In seconds, the scores are tiny: a weight of 1e8 gives about 74000 points to a job that asks for
-- the whole machine for six hours and has waited a day.

---@type moonrank.Policy
return {
  description = "Large jobs age faster (WFP).",
  params = {
    min_time = { type = "duration", default = "6h", help = "Shorter limits count as this." },
    max_time = { type = "duration", default = "12h", help = "Longer limits count as this." },
    projects = { type = "table", default = {}, help = "A weight by account; others have 1." },
  },
  score = function(job, p, ctx)
    local limit = math.min(math.max(job.time_limit, p.min_time, 1), p.max_time)
    local share = job.nodes / math.max(ctx.cluster_nodes, 1)
    return job.wait ^ 2 / (limit ^ 2 * limit) * (p.projects[job.account] or 1) * share
  end,
  examples = {
    {
      job = { wait = "6h", time_limit = "1h", nodes = 50 },
      ctx = { cluster_nodes = 100 },
      want = 0.5 / 21600,
    },
    {
      job = { wait = "24h", time_limit = "48h", nodes = 100, account = "fusion" },
      ctx = { cluster_nodes = 100 },
      params = { projects = { fusion = 25 } },
      want = 100 / 43200,
    },
  },
}
