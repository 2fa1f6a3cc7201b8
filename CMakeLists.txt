cmake_minimum_required(VERSION 3.18)
project(moonrank VERSION 0.1.0 LANGUAGES C)

option(MOONRANK_WERROR "Treat warnings as errors" OFF)
option(MOONRANK_TESTS "Build the tests and benchmarks" OFF)
set(MOONRANK_SANITIZE "" CACHE STRING "Sanitizers to build with, as in address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Options.cmake)
include(cmake/Rooms.cmake)

foreach(room engine formats lua conf slurm cli)
  if(EXISTS "${PROJECT_SOURCE_DIR}/${room}/CMakeLists.txt")
    add_subdirectory(${room})
  endif()
endforeach()

if(MOONRANK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
