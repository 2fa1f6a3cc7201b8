cmake_minimum_required(VERSION 3.18)
project(moonrank VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Job priorities for batch schedulers, with site policies in Lua")

# Within another project there are only the libraries: no command, tests or install rules.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" stands_alone)

option(MOONRANK_WERROR "Treat warnings as errors" OFF)
option(MOONRANK_TESTS "Build the tests and benchmarks" OFF)
option(MOONRANK_FUZZ "Build the fuzz targets, with clang" OFF)
option(MOONRANK_ENGINE_ONLY "Build only the engine, which needs no libraries" OFF)
set(MOONRANK_SANITIZE "" CACHE STRING "Sanitizers to build with, as in address,undefined")

if(stands_alone AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Options.cmake)
include(cmake/Modules.cmake)
include(cmake/Embed.cmake)

add_subdirectory(util)
add_subdirectory(engine)
if(NOT MOONRANK_ENGINE_ONLY)
  find_package(PkgConfig REQUIRED)
  foreach(module sched formats explain lua conf web)
    add_subdirectory(${module})
  endforeach()
endif()
include(cmake/Libraries.cmake)
if(NOT stands_alone)
  return()
endif()

include(cmake/InstallLibraries.cmake)
if(MOONRANK_ENGINE_ONLY)
  return()
endif()

foreach(module sources replay serve cli)
  add_subdirectory(${module})
endforeach()
include(cmake/InstallCommand.cmake)
include(cmake/Package.cmake)

if(MOONRANK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(MOONRANK_TESTS OR MOONRANK_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
