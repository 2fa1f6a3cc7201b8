-- Lua divides integers, where a kernel may have to call fmod.
return {
  score = function(job)
    local n = job.submit
    for i = 1, 20 do
      n = (n * 48271 + i) % (job.cpus + 2147483647)
    end
    return n % 1000
  end,
}
