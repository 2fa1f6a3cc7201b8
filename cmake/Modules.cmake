# moonrank_module(NAME [PLAIN_C] [USES target...] [EXCEPT regex]): the C files under this
# directory, as the library moonrank_NAME. Without PLAIN_C they may use POSIX and GNU extensions.
function(moonrank_module name)
  cmake_parse_arguments(ARG "PLAIN_C" "EXCEPT" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.c)
  if(ARG_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "${ARG_EXCEPT}")
  endif()
  add_library(moonrank_${name} STATIC ${sources})
  target_include_directories(moonrank_${name}
    PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}")
  target_link_libraries(moonrank_${name} PUBLIC ${ARG_USES})
  if(NOT ARG_PLAIN_C)
    target_compile_definitions(moonrank_${name} PRIVATE _GNU_SOURCE)
  endif()
endfunction()

# moonrank_take_objects(TARGET MODULE...): puts the modules' objects themselves into TARGET.
function(moonrank_take_objects target)
  foreach(module ${ARGN})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:moonrank_${module}>)
    add_dependencies(${target} moonrank_${module})
  endforeach()
endfunction()
