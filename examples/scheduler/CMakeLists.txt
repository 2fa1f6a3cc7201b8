# Builds against an installed moonrank. Without CMake:
#   cc scheduler.c -o scheduler $(pkg-config --cflags --libs moonrank)
cmake_minimum_required(VERSION 3.18)
project(scheduler LANGUAGES C)

find_package(moonrank 0.1 REQUIRED)
add_executable(scheduler scheduler.c)
target_link_libraries(scheduler PRIVATE moonrank::moonrank)
