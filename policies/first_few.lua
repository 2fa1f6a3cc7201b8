-- Only the first few jobs age, as at NERSC: submitting a thousand jobs at once gains nothing.
-- Use it in place of the built-in age factor. A job that moves up into the first few is credited
-- with all of its wait.

---@type moonrank.Policy
return {
  description = "A point a minute for the first few jobs of each user, QOS and account.",
  params = {
    jobs = { default = 2, help = "How many of each user's jobs age, in each QOS and account." },
    per = { type = "duration", default = "1m", help = "The wait that earns one point." },
  },
  peers = { "user", "qos", "account" },
  score = function(job, p)
    local rank = job.peers.rank
    if rank >= 1 and rank <= p.jobs then
      return job.wait / math.max(p.per, 1)
    end
    return 0
  end,
  examples = {
    { job = { wait = "2h", peers = { rank = 2 } }, want = 120 },
    { job = { wait = "2h", peers = { rank = 3 } }, want = 0 },
    { job = { wait = "2h", state = "held", peers = { rank = 0 } }, want = 0 },
  },
}
