# Plugins for slurmctld, which need the source of the very release that will load them.
set(MOONRANK_SLURM_TREE "" CACHE PATH "Slurm's source, for the target site_factor_moonrank")
if(NOT MOONRANK_SLURM_TREE)
  return()
endif()

execute_process(COMMAND sh "${PROJECT_SOURCE_DIR}/packaging/plugin/prepare-slurm-headers.sh"
  "${MOONRANK_SLURM_TREE}" "${PROJECT_BINARY_DIR}/slurm-stubs" OUTPUT_QUIET RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "The plugin cannot be built against MOONRANK_SLURM_TREE, for the reason above.")
endif()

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
