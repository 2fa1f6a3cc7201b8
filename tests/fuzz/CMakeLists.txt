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

function(glob_from_root variable)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/")
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Whole rooms take minutes to build with instrumentation. So only the parsers and what takes their
# values have it, and what else they link with is built in the quickest way.
glob_from_root(parsers
  engine/common.c engine/fields.c engine/symbols.c engine/tres.c engine/rules.c engine/tree*.c
  formats/address.c formats/arena.c formats/cells.c formats/durations.c formats/input.c
  formats/job_*.c formats/json.c formats/numbers.c formats/scan.c formats/table*.c formats/text.c
  formats/times.c conf/flags.c
  slurm/accounting.c slurm/amounts.c slurm/cluster.c slurm/conf_file.c slurm/hostlist.c
  slurm/import*.c slurm/machines.c slurm/placement.c slurm/queue.c slurm/reconcile.c slurm/records.c
  slurm/settings.c slurm/site_book*.c slurm/sprio.c slurm/squeue_*.c
  replay/log*.c replay/sacct*.c replay/swf*.c lua/compiler/bytecode.c)
glob_from_root(rest engine/*.c engine/kernel/*.c formats/*.c slurm/*.c lua/compiler/known.c
  lua/compiler/work.c)
list(REMOVE_ITEM rest ${parsers})
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS "-O1;-fsanitize=fuzzer-no-link")
set_source_files_properties(${rest} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_library(fuzz_parsers STATIC ${parsers} ${rest})
target_compile_definitions(fuzz_parsers PRIVATE _GNU_SOURCE)
target_include_directories(fuzz_parsers PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}"
  ${MOONRANK_LUA_INCLUDE_DIRS} ${MOONRANK_YAJL_INCLUDE_DIRS})
target_link_libraries(fuzz_parsers PUBLIC ${private_libraries})
target_link_libraries(fuzz_support PUBLIC fuzz_parsers)

add_custom_target(fuzzers)
foreach(program ${programs})
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE fuzz_support)
  # Some kernels put a position-independent program where AddressSanitizer wants its heap.
  target_link_options(${name} PRIVATE -fsanitize=fuzzer -no-pie)
  add_dependencies(fuzzers ${name})
endforeach()
