moonrank_module(sources USES moonrank_conf moonrank_sched EXCEPT "site_factor_moonrank\\.c$")
include(slurm/plugin/Plugin.cmake)
