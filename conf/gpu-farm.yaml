# A GPU farm: sweeps of hundreds of jobs, beside people who wait for one to debug with.
#
#   moonrank check -c conf/gpu-farm.yaml
version: 1

priority:
  decay_half_life: 3d
  weights: {age: 0, fairshare: 5000} # first_few does the ageing.

site_factors:
  # Priorities stop at 1, so this leaves room for the penalty below.
  - {name: base, formula: "10000"}

  # Only each user's first four jobs age, by a point a minute.
  - {policy: first_few, max: 10000, params: {jobs: 4}}

  # Each GPU that a user holds now costs their waiting jobs 250 points.
  - {policy: current_use, weight: 250, min: -10000, params: {per_cpu: 0, per_gpu: 1}}

  # A short run on one GPU gets in ahead of the sweeps.
  - name: debugging
    formula: "job.gpus <= 1 and job.time_limit <= 30 * 60 and 3000 or 0"

  # 1000 points an hour before the latest start. Owners set deadlines, hence the cap.
  - {policy: deadline, weight: 3600000, max: 4000}
