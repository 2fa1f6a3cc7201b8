# Builds the libraries from the sources in MOONRANK_LIBRARY_SOURCES, in place of finding the system's.
# They become the static libraries moonrank_external_NAME. packaging/portable/fetch-libraries.sh
# fills that directory, and the sources archive has it as libraries/.
get_filename_component(sources "${MOONRANK_LIBRARY_SOURCES}" ABSOLUTE BASE_DIR "${PROJECT_SOURCE_DIR}")
if(NOT EXISTS "${sources}/versions.txt")
  message(FATAL_ERROR "MOONRANK_LIBRARY_SOURCES must name the directory libraries/ of the sources "
    "archive, and ${sources} has no versions.txt.")
endif()
set(generated "${PROJECT_BINARY_DIR}/bundled")

# moonrank_bundle(NAME DIRECTORY FILES pattern... [EXCEPT regex] HEADERS directory...
#                 [DEFINES definition...]): the patterns are relative to DIRECTORY.
function(moonrank_bundle name directory)
  cmake_parse_arguments(ARG "" "EXCEPT" "FILES;HEADERS;DEFINES" ${ARGN})
  list(TRANSFORM ARG_FILES PREPEND "${sources}/${directory}/")
  file(GLOB files ${ARG_FILES})
  if(ARG_EXCEPT)
    list(FILTER files EXCLUDE REGEX "${ARG_EXCEPT}")
  endif()
  set(target moonrank_external_${name})
  add_library(${target} STATIC ${files})
  set_target_properties(${target} PROPERTIES C_EXTENSIONS ON)
  target_include_directories(${target} SYSTEM PUBLIC ${ARG_HEADERS})
  target_compile_definitions(${target} PRIVATE ${ARG_DEFINES})
  # The optimisation and hardening that distributions build and test these libraries with.
  target_compile_options(${target} PRIVATE -w -fno-strict-aliasing -fstack-protector-strong
    "$<$<CONFIG:Release>:-O2;-D_FORTIFY_SOURCE=2>")
endfunction()

# Defines PREFIX_MAJOR, _MINOR, _PATCH and _STRING for a library, as its own build would.
function(moonrank_define_version name source prefix)
  file(STRINGS "${sources}/versions.txt" line REGEX "^${source} ")
  string(REGEX MATCH "([0-9]+)\\.([0-9]+)\\.([0-9]+)" version "${line}")
  target_compile_definitions(moonrank_external_${name} PRIVATE ${prefix}_MAJOR=${CMAKE_MATCH_1}
    ${prefix}_MINOR=${CMAKE_MATCH_2} ${prefix}_PATCH=${CMAKE_MATCH_3} "${prefix}_STRING=\"${version}\"")
endfunction()

# Debian's patch needs this header for Lua's search path of C modules, which policies cannot load.
file(CONFIGURE OUTPUT "${generated}/include/lua5.4-deb-multiarch.h"
  CONTENT "#define DEB_HOST_MULTIARCH \"\"\n")
# LUA_COMPAT_5_3 is how Lua's own makefile and Debian build it.
moonrank_bundle(lua lua5.4/src FILES *.c EXCEPT "/luac?\\.c$"
  HEADERS "${sources}/lua5.4/src" "${generated}/include" DEFINES LUA_USE_POSIX LUA_COMPAT_5_3)

moonrank_bundle(yaml libyaml/src FILES *.c HEADERS "${sources}/libyaml/include")
moonrank_define_version(yaml libyaml YAML_VERSION)

moonrank_bundle(cyaml libcyaml/src FILES *.c HEADERS "${sources}/libcyaml/include"
  DEFINES VERSION_DEVEL=0)
moonrank_define_version(cyaml libcyaml VERSION)
target_link_libraries(moonrank_external_cyaml PUBLIC moonrank_external_yaml)

file(GLOB yajl_headers "${sources}/yajl/src/api/*.h")
file(COPY ${yajl_headers} DESTINATION "${generated}/include/yajl")
moonrank_bundle(yajl yajl/src FILES *.c EXCEPT "/yajl_version\\.c$" HEADERS "${generated}/include")

moonrank_bundle(csv libcsv FILES libcsv.c HEADERS "${sources}/libcsv")

moonrank_bundle(zlib zlib FILES *.c HEADERS "${sources}/zlib"
  DEFINES HAVE_UNISTD_H _LARGEFILE64_SOURCE)

# What SQLite's own configure finds on Linux. Without extensions it needs no libdl.
moonrank_bundle(sqlite sqlite3 FILES sqlite3.c HEADERS "${sources}/sqlite3"
  DEFINES SQLITE_OMIT_LOAD_EXTENSION HAVE_FDATASYNC HAVE_USLEEP HAVE_GMTIME_R HAVE_LOCALTIME_R)

# libmicrohttpd's configure makes the header that its sources need, while other files compile.
set(mhd_config "${generated}/microhttpd/MHD_config.h")
file(MAKE_DIRECTORY "${generated}/microhttpd")
add_custom_command(OUTPUT "${mhd_config}" WORKING_DIRECTORY "${generated}/microhttpd" VERBATIM
  COMMAND sh -c "\"$@\" >configure.log 2>&1 || { tail configure.log; exit 1; }" sh
    "${sources}/libmicrohttpd/configure" "CC=${CMAKE_C_COMPILER}" --disable-https --disable-curl
    --disable-bauth --disable-dauth --disable-postprocessor --disable-httpupgrade --disable-doc
    --disable-examples --disable-tools --disable-shared --disable-dependency-tracking)
moonrank_bundle(microhttpd libmicrohttpd/src/microhttpd
  FILES connection.c daemon.c internal.c memorypool.c reason_phrase.c response.c mhd_*.c
  HEADERS "${sources}/libmicrohttpd/src/include"
  DEFINES HAVE_CONFIG_H BUILDING_MHD_LIB NDEBUG _GNU_SOURCE)
target_sources(moonrank_external_microhttpd PRIVATE "${mhd_config}")
target_include_directories(moonrank_external_microhttpd PRIVATE "${generated}/microhttpd")

set(external_link_flags "")
# The public libraries and the plugin's archive take these in, as they do moonrank's own modules.
set(bundled_in_plugin external_lua external_cyaml external_yaml external_yajl external_csv
  external_zlib)
set(bundled_in_library ${bundled_in_plugin} external_microhttpd)

if(stands_alone)
  include(GNUInstallDirs)
  set(licenses "${CMAKE_INSTALL_DATADIR}/licenses/moonrank")
  install(FILES LICENSE packaging/portable/NOTICE "${sources}/versions.txt" DESTINATION "${licenses}")
  install(DIRECTORY "${sources}/licenses/" DESTINATION "${licenses}")
endif()
