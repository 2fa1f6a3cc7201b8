# A start for `moonrank tune`: one formula that covers first come, shortest first, expansion factor
# and their kin. This finds its best shape for a log, with no longer a longest wait than first come:
#
#   moonrank tune examples/sample.swf -c conf/power-law.yaml --limit max_wait=first_come \
#     --vary power_law.b=0..4 --vary power_law.c=0..1 --vary power_law.min_time=1m..4h \
#     --vary power_law.threshold=12h..4d -o tuned.yaml
#
# The order depends only on the ratios of the exponents, so `a` need not be varied.
version: 1

site_factors:
  - policy: power_law
    weight: 1000
    params:
      a: 1 # The exponent of the wait.
      b: 1 # The exponent of the time limit.
      c: 0 # The exponent of the CPUs.
      min_time: 10m # Shorter limits count as this.
      threshold: unlimited # Jobs that have waited longer go first.
