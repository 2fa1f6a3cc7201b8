# Short jobs go first, and gain priority faster while they wait.
#
#   printf '%s\n' 'ann 3600 echo long' 'bob 60 echo short' | ./scheduler scheduler.yaml 1
version: 1

priority:
  calc_period: 10s

site_factors:
  - {policy: short_first.lua, weight: 1000}
  - {policy: xfactor, weight: 1000, params: {min_time: 1m}}
