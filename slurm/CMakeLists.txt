find_package(Threads REQUIRED)
moonrank_room(slurm USES moonrank_conf Threads::Threads EXCEPT plugin/site_factor_moonrank.c)
include(plugin/Plugin.cmake)
