# moonrank_room(NAME [USES target...] [EXCEPT file...]): the C files under this folder, as the
# library moonrank_NAME.
function(moonrank_room name)
  cmake_parse_arguments(ARG "" "" "USES;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  foreach(file ${ARG_EXCEPT})
    list(REMOVE_ITEM sources "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  endforeach()
  add_library(moonrank_${name} STATIC ${sources})
  target_include_directories(moonrank_${name}
    PUBLIC "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}")
  target_link_libraries(moonrank_${name} PUBLIC ${ARG_USES})
  # The engine is plain C11; the other rooms use POSIX and the C library's extensions.
  if(NOT name STREQUAL "engine")
    target_compile_definitions(moonrank_${name} PRIVATE _GNU_SOURCE)
  endif()
endfunction()
