# Each tests/ROOM/*_test.c is one Check program, linked with that room and with the other C files
# of its folder.
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC moonrank_engine PkgConfig::CHECK)
target_compile_definitions(test_support PUBLIC _GNU_SOURCE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Check's own macros convert freely and pass a spare NULL to its formats.
target_compile_options(test_support PUBLIC -Wno-conversion -Wno-format-extra-args -Wno-pedantic)

function(add_room_tests room)
  file(GLOB suites CONFIGURE_DEPENDS ${room}/*_test.c)
  file(GLOB helpers CONFIGURE_DEPENDS ${room}/*.c)
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  set(libraries test_support moonrank_${room})
  if(helpers)
    add_library(${room}_test_helpers STATIC ${helpers})
    target_link_libraries(${room}_test_helpers PUBLIC ${libraries})
    set(libraries ${room}_test_helpers)
  endif()
  foreach(suite ${suites})
    get_filename_component(name ${suite} NAME_WE)
    add_executable(${room}_${name} ${suite})
    target_link_libraries(${room}_${name} PRIVATE ${libraries})
    add_test(NAME ${room}_${name} COMMAND ${room}_${name})
  endforeach()
endfunction()

foreach(room engine formats lua conf slurm replay)
  add_room_tests(${room})
endforeach()

# The tests build the example from outside the tree. This brings it under the lint checks.
add_executable(example_scheduler ../examples/scheduler/scheduler.c)
target_link_libraries(example_scheduler PRIVATE moonrank::moonrank)

add_subdirectory(bench)
add_subdirectory(memory)
