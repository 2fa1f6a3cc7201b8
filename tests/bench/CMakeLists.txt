# Each *_bench.c is one program, linked with every module and with the other C files here.
file(GLOB programs CONFIGURE_DEPENDS *_bench.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(FILTER helpers EXCLUDE REGEX "_bench\\.c$")

add_library(bench_support STATIC ${helpers})
target_compile_definitions(bench_support PUBLIC _GNU_SOURCE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BUILD_DIR="${PROJECT_BINARY_DIR}")
foreach(module replay serve)
  target_link_libraries(bench_support PUBLIC moonrank_${module})
endforeach()

foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE bench_support)
endforeach()
add_dependencies(replay_bench moonrank)
add_dependencies(scale_bench moonrank)
add_dependencies(daemon_bench moonrank)

if(MOONRANK_SLURM_TREE)
  moonrank_slurm_plugin(site_factor_bench plugin/site_factor_bench.c)
  target_link_libraries(site_factor_bench PRIVATE bench_support)
endif()
