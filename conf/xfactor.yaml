# A first configuration: short jobs gain priority faster than long ones.
#
#   moonrank rank --jobs examples/queue.csv -c conf/xfactor.yaml --now 2025-03-03T12:00:00Z
#   moonrank rank --slurm-dir SNAPSHOT -c conf/xfactor.yaml
#
# It sets no weights, so with a Slurm source the site factor is added to Slurm's own priority.
# Every key is in docs/reference/configuration.md.
version: 1

site_factors:
  - name: xfactor   # The heading of its column.
    policy: xfactor # Shipped with moonrank: wait / time limit. Or a path, such as mine.lua.
    weight: 1000    # A job gains 1000 points each time it waits as long as its limit.
    # max: 100000   # Caps the points.
    # params:
    #   min_time: 10m # Shorter limits count as this, so asking for a minute gains nothing.
