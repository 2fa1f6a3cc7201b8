# Suites that fail every allocation in turn. No other program may have its allocator replaced.
add_library(test_heap STATIC ../support/heap/heap.c)
target_link_libraries(test_heap PUBLIC test_support)
target_compile_options(test_heap PRIVATE -fno-builtin)
target_link_libraries(conf_memory_test PRIVATE test_heap)

add_library(memory_test_helpers STATIC life.c twins.c)
target_link_libraries(memory_test_helpers PUBLIC test_heap)

foreach(module engine formats lua web serve)
  add_executable(memory_${module}_test ${module}_test.c)
  target_link_libraries(memory_${module}_test PRIVATE memory_test_helpers moonrank_${module})
  add_test(NAME memory_${module}_test COMMAND memory_${module}_test)
endforeach()
