# The configuration that the packages install as /etc/moonrank/moonrank.yaml.
#
# It has no site factors, so moonrank shows the queue in Slurm's own order. Add site factors here
# only when write-back or the plugin puts them in force, or the page will show users an order that
# Slurm does not follow. Until then, try them in a copy: moonrank diff COPY --slurm
#
# The manual has the steps in docs/slurm.md, and every key in docs/reference/configuration.md.
version: 1

# In this example, short jobs gain priority faster than long ones.
#site_factors:
#  - policy: xfactor # Shipped with moonrank: wait / time limit. Or a path, such as mine.lua.
#    weight: 1000    # A job gains 1000 points each time it waits as long as its limit.
#    max: 5000       # No job gets more points than this.
