# Each *_fuzz.c is one libFuzzer program. Without MOONRANK_FUZZ they are only compiled, which
# brings them under the lint checks.
file(GLOB programs CONFIGURE_DEPENDS *_fuzz.c)

add_library(fuzz_support STATIC fuzz.c)
target_compile_definitions(fuzz_support PUBLIC _GNU_SOURCE)
if(NOT MOONRANK_FUZZ)
  target_sources(fuzz_support PRIVATE ${programs})
  target_link_libraries(fuzz_support PRIVATE moonrank_replay)
  return()
endif()

# The rooms take minutes to build with instrumentation, so this has only what the parsers reach.
set(patterns engine/*.c engine/kernel/*.c formats/*.c conf/flags.c slurm/*.c replay/log*.c replay/sacct*.c replay/swf*.c
  lua/compiler/bytecode.c lua/compiler/known.c lua/compiler/work.c)
list(TRANSFORM patterns PREPEND "${PROJECT_SOURCE_DIR}/")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_library(fuzz_parsers STATIC ${sources})
target_compile_definitions(fuzz_parsers PRIVATE _GNU_SOURCE)
target_compile_options(fuzz_parsers PRIVATE -fsanitize=fuzzer-no-link)
target_include_directories(fuzz_parsers PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}"
  ${MOONRANK_LUA_INCLUDE_DIRS} ${MOONRANK_YAJL_INCLUDE_DIRS})
target_link_libraries(fuzz_parsers PUBLIC ${private_libraries})
target_link_libraries(fuzz_support PUBLIC fuzz_parsers)

add_custom_target(fuzzers)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE fuzz_support)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
