# Finds the system's libraries, as the targets moonrank_external_NAME. One error names every library
# that is missing or too old. `external_link_flags` gets those that libmoonrank needs, and
# `plugin_library_files` those that the Slurm plugin needs.

set(bundled_in_library "")
set(problems "")
set(debian_packages "")
set(rhel_packages "")

macro(moonrank_report problem debian_package rhel_package)
  string(APPEND problems "  ${problem}\n")
  list(APPEND debian_packages ${debian_package})
  list(APPEND rhel_packages ${rhel_package})
endmacro()

# moonrank_find(NAME TITLE DEBIAN-PACKAGE RHEL-PACKAGE MODULE...): takes the first of the modules
# that pkg-config has. A module may name a least version, as in sqlite3>=3.33.
macro(moonrank_find name title debian_package rhel_package)
  add_library(moonrank_external_${name} INTERFACE)
  pkg_search_module(MOONRANK_${name} QUIET IMPORTED_TARGET ${ARGN})
  if(MOONRANK_${name}_FOUND)
    target_link_libraries(moonrank_external_${name} INTERFACE PkgConfig::MOONRANK_${name})
  else()
    set(state "is missing")
    foreach(module ${ARGN})
      string(REGEX REPLACE ">=.*" "" module_name "${module}")
      execute_process(COMMAND "${PKG_CONFIG_EXECUTABLE}" --modversion ${module_name}
        OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
      if(version)
        set(state "is needed, and ${version} is too old")
      endif()
    endforeach()
    moonrank_report("${title} ${state}." ${debian_package} ${rhel_package})
  endif()
endmacro()

find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  moonrank_report("pkg-config is missing, so most of the libraries below could not be looked for."
    pkg-config pkgconf-pkg-config)
endif()

# Distributions name Lua 5.4 in several ways. The policy compiler reads only that version's bytecode.
moonrank_find(lua "Lua 5.4" liblua5.4-dev lua-devel lua5.4 lua-5.4 lua54 lua>=5.4)
if(MOONRANK_lua_FOUND AND MOONRANK_lua_VERSION VERSION_GREATER_EQUAL 5.5)
  moonrank_report("Lua 5.4 is needed, and ${MOONRANK_lua_VERSION} is too new." liblua5.4-dev lua-devel)
  unset(MOONRANK_lua_FOUND CACHE)
endif()
moonrank_find(cyaml "libcyaml 1.0 or later" libcyaml-dev libcyaml-devel libcyaml>=1)
moonrank_find(yaml libyaml libyaml-dev libyaml-devel yaml-0.1)
moonrank_find(yajl "yajl 2.0 or later" libyajl-dev yajl-devel yajl>=2)
moonrank_find(zlib zlib zlib1g-dev zlib-devel zlib)
# The first with enum MHD_Result.
moonrank_find(microhttpd "libmicrohttpd 0.9.71 or later" libmicrohttpd-dev libmicrohttpd-devel
  libmicrohttpd>=0.9.71)
if(stands_alone) # Only the daemon uses it. 3.33 is the first to know the name sqlite_schema.
  moonrank_find(sqlite "SQLite 3.33 or later" libsqlite3-dev sqlite-devel sqlite3>=3.33)
endif()

# libcsv has no pkg-config file.
find_library(MOONRANK_CSV_LIBRARY csv)
find_path(MOONRANK_CSV_INCLUDE_DIR csv.h)
if(NOT MOONRANK_CSV_LIBRARY OR NOT MOONRANK_CSV_INCLUDE_DIR)
  moonrank_report("libcsv is missing." libcsv-dev libcsv-devel)
endif()

if(problems)
  list(JOIN debian_packages " " debian_packages)
  list(JOIN rhel_packages " " rhel_packages)
  message(FATAL_ERROR "moonrank cannot be built with this system's libraries:\n${problems}"
    "Their packages are:\n  Debian and Ubuntu: ${debian_packages}\n"
    "  RHEL and Rocky, with CRB and EPEL: ${rhel_packages}\n"
    "Where those are too old or do not exist, use the RPM, the archive or the sources archive, "
    "which bring their own libraries. See docs/install.md.")
endif()

add_library(moonrank_external_csv INTERFACE)
target_link_libraries(moonrank_external_csv INTERFACE "${MOONRANK_CSV_LIBRARY}")
target_include_directories(moonrank_external_csv SYSTEM INTERFACE "${MOONRANK_CSV_INCLUDE_DIR}")

# As linker flags and not as targets, so that only a program that links the static library needs
# these libraries' development files.
set(external_link_flags ${MOONRANK_lua_LDFLAGS} ${MOONRANK_cyaml_LDFLAGS} ${MOONRANK_yaml_LDFLAGS}
  ${MOONRANK_yajl_LDFLAGS} ${MOONRANK_microhttpd_LDFLAGS} -lcsv ${MOONRANK_zlib_LDFLAGS})
get_filename_component(csv_directory "${MOONRANK_CSV_LIBRARY}" DIRECTORY)
if(NOT csv_directory IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
  list(PREPEND external_link_flags "-L${csv_directory}")
endif()

set(plugin_library_files ${MOONRANK_lua_LINK_LIBRARIES} ${MOONRANK_cyaml_LINK_LIBRARIES}
  ${MOONRANK_yaml_LINK_LIBRARIES} ${MOONRANK_yajl_LINK_LIBRARIES} ${MOONRANK_zlib_LINK_LIBRARIES}
  "${MOONRANK_CSV_LIBRARY}")
