local bonus = { ["ansys,matlab"] = 90, comsol = 10 }

return {
  score = function(job)
    local names = {}
    for name in (job.extra.licenses or ""):gmatch("%a+") do
      names[#names + 1] = name
    end
    table.sort(names)
    return bonus[table.concat(names, ",")] or #names
  end,
}
