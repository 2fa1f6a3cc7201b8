# Each tests/DIR/*_test.c is one Check program, linked with the module that it tests and with the
# other C files of its directory.
find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC moonrank_engine PkgConfig::CHECK)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Check's own macros convert freely and pass a spare NULL to its formats.
target_compile_options(test_support PUBLIC -Wno-conversion -Wno-format-extra-args -Wno-pedantic)

function(add_check_tests dir module)
  file(GLOB suites CONFIGURE_DEPENDS ${dir}/*_test.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${dir}/*.c)
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  set(libraries test_support moonrank_${module})
  if(helpers)
    add_library(${dir}_test_helpers STATIC ${helpers})
    target_link_libraries(${dir}_test_helpers PUBLIC ${libraries})
    set(libraries ${dir}_test_helpers)
  endif()
  foreach(suite ${suites})
    get_filename_component(name ${suite} NAME_WE)
    add_executable(${dir}_${name} ${suite})
    target_link_libraries(${dir}_${name} PRIVATE ${libraries})
    add_test(NAME ${dir}_${name} COMMAND ${dir}_${name})
  endforeach()
endfunction()

foreach(module engine sched lua conf replay)
  add_check_tests(${module} ${module})
endforeach()
target_link_options(lua_test_helpers INTERFACE # See lua/cpu_clock.h.
  LINKER:--wrap=mr_cpu_seconds,--undefined=__wrap_mr_cpu_seconds)
add_check_tests(util os)
add_check_tests(formats explain)
add_check_tests(explain explain)
target_link_libraries(explain_queue_index_test PRIVATE engine_test_helpers)
add_check_tests(web web)
target_link_libraries(web_publisher_test PRIVATE engine_test_helpers)
target_link_libraries(web_request_test PRIVATE engine_test_helpers)
add_check_tests(slurm sources)
add_check_tests(readers replay)

# The tests build these two from outside the tree. This brings them under the lint checks.
add_executable(example_scheduler ../examples/scheduler/scheduler.c)
target_link_libraries(example_scheduler PRIVATE moonrank::moonrank)
add_executable(release_host release/host.c)
target_link_libraries(release_host PRIVATE moonrank::moonrank)

# For ./dev generate and the lint check `generated`.
add_executable(print_fields lint/print_fields.c)
target_link_libraries(print_fields PRIVATE moonrank_formats)

if(NOT MOONRANK_SANITIZE)
  add_subdirectory(bench)
endif()
add_subdirectory(memory)
