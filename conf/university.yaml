# A university cluster: many users, mixed work, and fair share above all.
#
#   moonrank check -c conf/university.yaml
#   moonrank rank --jobs examples/queue.csv -c conf/university.yaml --now 2025-03-03T12:00:00Z
version: 1

priority:
  max_age: 7d
  weights: {age: 2000, fairshare: 10000, qos: 2000}

site_factors:
  # Short jobs move up quickly, but never by more than half of what fair share gives.
  - {policy: xfactor, weight: 250, max: 5000, params: {min_time: 30m}}

  # A user's thousandth job does not stand in front of somebody else's first.
  - {policy: take_turns, weight: 20, min: -2000}

  # Courses and theses that are due. The file can be edited at any time.
  - {name: bonus, policy: bonus_table, params: {file: university-bonus.csv}}

  # Tried out first: shown in its column, but not counted.
  - {policy: prime_time, weight: 500, shadow: true}

  # More than all the above together, so that nothing waits for ever.
  - {policy: starvation, weight: 30000, params: {after: 5d, per_day: 1}}
