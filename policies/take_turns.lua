-- Users take turns: everybody's first job, then everybody's second, and so on.
-- The weight is what each of a user's own earlier jobs costs.

---@type moonrank.Policy
return {
  description = "Users take turns: each of a user's own earlier ready jobs costs one.",
  peers = { "user" },
  score = function(job)
    -- A job that is not ready has rank 0.
    return math.min(1 - job.peers.rank, 0)
  end,
  examples = {
    { job = { peers = { rank = 1 } }, want = 0 },
    { job = { peers = { rank = 4 } }, want = -3 },
    { job = { state = "held", peers = { rank = 0 } }, want = 0 },
  },
}
