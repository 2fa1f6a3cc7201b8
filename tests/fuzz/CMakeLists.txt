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
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Whole modules take minutes to build with instrumentation. So only the parsers and what takes their
# values have it, and what else they link with is built in the quickest way.
glob_from_root(parsers
  util/error.c util/array.c util/arena.c util/intern.c util/comma_list.c
  engine/jobs/fields.c engine/multifactor/tres.c engine/multifactor/rules.c
  engine/fairshare/assoc_tree*.c formats/values/*.c formats/job_file/*.c formats/io/input.c
  formats/io/text.c formats/io/*_reader.c formats/io/tokenizer*.c formats/io/slurm_rows.c conf/flags.c
  sources/slurm/cluster/*.c sources/slurm/jobs/*.c sources/slurm/import/*.c sources/slurm/model/*.c
  sources/slurm/accounting/cluster_filter.c sources/slurm/write_back/state_file*.c replay/log/*.c
  lua/compiler/decode/bytecode.c)
glob_from_root(rest util/*.c engine/*.c formats/*.c sources/*.c sched/cluster/*.c conf/*.c
  lua/compiler/common/const.c
  lua/compiler/common/compilation_unit.c)
list(FILTER rest EXCLUDE REGEX "/plugin/slurmctld/")
list(REMOVE_ITEM rest ${parsers})
set_source_files_properties(${parsers} PROPERTIES COMPILE_OPTIONS "-O1;-fsanitize=fuzzer-no-link")
set_source_files_properties(${rest} PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

add_library(fuzz_parsers STATIC ${parsers} ${rest})
target_compile_definitions(fuzz_parsers PRIVATE _GNU_SOURCE)
# Unused functions are dropped, so that what only they call need not be built.
target_compile_options(fuzz_parsers PRIVATE -ffunction-sections)
target_link_options(fuzz_parsers INTERFACE -Wl,--gc-sections)
target_include_directories(fuzz_parsers PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}"
  ${MOONRANK_lua_INCLUDE_DIRS} ${MOONRANK_yajl_INCLUDE_DIRS})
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
