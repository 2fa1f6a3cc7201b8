# A capability machine: it exists for the jobs that fit nowhere else, within awarded allocations.
# One point is a minute of waiting, so 1440 points are a day.
#
#   moonrank check -c conf/capability.yaml
version: 1

priority:
  max_age: 30d
  weights: {age: 43200, fairshare: 0}

# With a Slurm source, leave this out: Slurm knows.
cluster: {nodes: 4096, cpus: 262144}

site_factors:
  # Priorities stop at 1, so this leaves room for the penalties below.
  - {name: base, formula: "400 * 1440"}

  # Jobs for a fifth of the machine start 4 days ahead, and those for three fifths 8.
  - policy: size_boost
    weight: 1440
    params:
      bands:
        - {nodes: 820, bonus: 4}
        - {nodes: 2458, bonus: 8}

  # Large jobs also age faster, by up to 30 days.
  - {policy: wfp, weight: 1e8, max: 43200, params: {projects: {fusion: 2}}}

  # Projects past their award fall 30 days behind, and a year once past 125 % of it.
  - {policy: overuse, weight: 1440, params: {awards: capability-awards.csv}}
