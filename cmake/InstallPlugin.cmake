# Installs moonrank-build-plugin and what it builds the Slurm plugin from: an archive of all that does
# not depend on Slurm's release, and the sources that do.
set(plugin_parts "${CMAKE_INSTALL_LIBDIR}/moonrank")

add_library(moonrank_plugin_archive STATIC)
set_target_properties(moonrank_plugin_archive PROPERTIES OUTPUT_NAME moonrank-plugin LINKER_LANGUAGE C)
moonrank_take_objects(moonrank_plugin_archive util os engine sched formats lua conf sources
  ${bundled_in_plugin})
add_dependencies(installable moonrank_plugin_archive)
install(TARGETS moonrank_plugin_archive DESTINATION "${plugin_parts}")

# The system's libraries are named as programs load them, as in libz.so.1, so that the site needs no
# development packages.
set(plugin_runtime_libraries "")
foreach(library ${plugin_library_files})
  get_filename_component(library "${library}" REALPATH)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" library "${library}")
  list(APPEND plugin_runtime_libraries "${library}")
endforeach()
list(REMOVE_DUPLICATES plugin_runtime_libraries)
list(JOIN plugin_runtime_libraries " " plugin_runtime_libraries)
file(RELATIVE_PATH bin_to_plugin_parts "${CMAKE_INSTALL_FULL_BINDIR}"
  "${CMAKE_INSTALL_FULL_LIBDIR}/moonrank")
configure_file(packaging/plugin/moonrank-build-plugin.sh moonrank-build-plugin @ONLY)
install(PROGRAMS "${PROJECT_BINARY_DIR}/moonrank-build-plugin" TYPE BIN)
install(PROGRAMS packaging/plugin/prepare-slurm-headers.sh DESTINATION "${plugin_parts}")

# The files that include Slurm's headers, and every header of moonrank's that they reach. The search
# runs while installing, so that it sees the includes as they are then.
string(CONFIGURE [[
  set(root "@PROJECT_SOURCE_DIR@")
  get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  get_filename_component(destination "@plugin_parts@/source" ABSOLUTE BASE_DIR "${prefix}")
  file(GLOB waiting RELATIVE "${root}" "${root}/sources/slurm/plugin/slurmctld/*.c")
  # An earlier version's sources must not be compiled with these.
  file(REMOVE_RECURSE "$ENV{DESTDIR}${destination}/sources")
  set(seen "")
  while(waiting)
    list(POP_FRONT waiting path)
    list(FIND seen "${path}" index)
    if(index EQUAL -1)
      list(APPEND seen "${path}")
      get_filename_component(directory "${path}" DIRECTORY)
      file(INSTALL "${root}/${path}" DESTINATION "${destination}/${directory}")
      file(STRINGS "${root}/${path}" includes REGEX "^#include (\"|<moonrank/)")
      list(TRANSFORM includes REPLACE "^#include .([^\">]+).*" "\\1")
      list(TRANSFORM includes REPLACE "^moonrank/" "include/moonrank/")
      list(APPEND waiting ${includes})
    endif()
  endwhile()
]] install_plugin_sources @ONLY)
install(CODE "${install_plugin_sources}")
