cmake_minimum_required(VERSION 3.18)
project(moonrank VERSION 0.1.0 LANGUAGES C)

option(MOONRANK_WERROR "Treat warnings as errors" OFF)
option(MOONRANK_TESTS "Build the tests and benchmarks" OFF)
option(MOONRANK_ENGINE_ONLY "Build only the engine, which needs no libraries" OFF)
set(MOONRANK_SANITIZE "" CACHE STRING "Sanitizers to build with, as in address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Options.cmake)
include(cmake/Rooms.cmake)
include(cmake/Embed.cmake)

add_subdirectory(engine)
if(MOONRANK_ENGINE_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
foreach(room formats lua conf web slurm replay serve cli)
  add_subdirectory(${room})
endforeach()

if(MOONRANK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
