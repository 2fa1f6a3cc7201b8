moonrank_module(sources USES moonrank_conf EXCEPT "site_factor_moonrank\\.c$")
include(slurm/plugin/Plugin.cmake)
