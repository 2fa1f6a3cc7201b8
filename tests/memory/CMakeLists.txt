# Suites that fail every allocation in turn. No other program may have its allocator replaced.
add_library(test_heap STATIC ../support/heap/heap.c)
target_link_libraries(test_heap PUBLIC test_support)
target_compile_options(test_heap PRIVATE -fno-builtin)
target_link_libraries(conf_memory_test PRIVATE test_heap)

add_library(memory_test_helpers STATIC life.c twins.c)
target_link_libraries(memory_test_helpers PUBLIC test_heap)

foreach(room engine formats lua web)
  add_executable(memory_${room}_test ${room}_test.c)
  target_link_libraries(memory_${room}_test PRIVATE memory_test_helpers moonrank_${room})
  add_test(NAME memory_${room}_test COMMAND memory_${room}_test)
endforeach()
