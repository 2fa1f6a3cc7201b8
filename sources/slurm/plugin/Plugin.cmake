# Plugins for slurmctld, which need the source of the very release that will load them.
set(MOONRANK_SLURM_TREE "" CACHE PATH "Slurm's source, for the target site_factor_moonrank")
if(NOT MOONRANK_SLURM_TREE)
  return()
endif()

if(NOT EXISTS "${MOONRANK_SLURM_TREE}/src/slurmctld/slurmctld.h")
  message(FATAL_ERROR "${MOONRANK_SLURM_TREE} is not Slurm's source: it lacks src/slurmctld")
endif()
foreach(part Major Minor Micro)
  file(STRINGS "${MOONRANK_SLURM_TREE}/META" line REGEX "^[ \t]*${part}:")
  string(REGEX REPLACE "^[^0-9]*0?([0-9]+).*" "\\1" ${part} "${line}")
endforeach()

# A tree that has not been configured lacks these two. The structures do not depend on config.h.
set(stubs "${PROJECT_BINARY_DIR}/slurm-stubs")
file(CONFIGURE OUTPUT "${stubs}/config.h" CONTENT "")
file(READ "${MOONRANK_SLURM_TREE}/slurm/slurm_version.h.in" version_header)
math(EXPR version "(${Major} << 16) + (${Minor} << 8) + ${Micro}")
string(REPLACE "#undef SLURM_VERSION_NUMBER" "#define SLURM_VERSION_NUMBER ${version}"
  version_header "${version_header}")
file(CONFIGURE OUTPUT "${stubs}/slurm/slurm_version.h" CONTENT "${version_header}" @ONLY)

# moonrank_slurm_plugin(NAME FILE...): NAME.so, at the top of the build directory.
function(moonrank_slurm_plugin name)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" C_EXTENSIONS ON
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  target_include_directories(${name} SYSTEM PRIVATE
    "${MOONRANK_SLURM_TREE}" "${PROJECT_BINARY_DIR}/slurm-stubs")
  target_compile_definitions(${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(${name} PRIVATE moonrank_sources)
  # The libraries export nothing, and the code stays mapped for a worker that outlasts `fini`.
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
endfunction()

file(GLOB slurmctld_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/slurmctld/*.c")
moonrank_slurm_plugin(site_factor_moonrank ${slurmctld_sources})
