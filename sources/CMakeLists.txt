moonrank_module(sources USES moonrank_conf moonrank_sched EXCEPT "/slurmctld/")
include(slurm/plugin/Plugin.cmake)
