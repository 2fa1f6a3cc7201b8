-- Every job needs an integer past 2^53, so the kernel decides none.
return {
  score = function(job)
    local h = 0xcbf29ce484222325
    for i = 1, #job.id do
      h = (h ~ job.id:byte(i)) * 0x100000001b3
    end
    return (h >> 40) % 1000
  end,
}
