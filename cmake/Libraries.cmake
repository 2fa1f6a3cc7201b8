# The public libraries, all made of the modules' own objects:
#   moonrank::moonrank  libmoonrank.so
#   moonrank::static    libmoonrank.a
#   moonrank::engine    libmoonrank-engine.a, which needs only libm
set(abi_version 0) # The soname's number. It goes up only if include/abi.txt is broken.

# moonrank_library(NAME STATIC|SHARED FILE MODULE...): moonrank::NAME, as libFILE.
function(moonrank_library name type file)
  set(target moonrank_lib_${name})
  add_library(${target} ${type})
  add_library(moonrank::${name} ALIAS ${target})
  moonrank_take_objects(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} EXPORT_NAME ${name} LINKER_LANGUAGE C)
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  set(public_libraries ${public_libraries} ${target} PARENT_SCOPE)
endfunction()

set(public_libraries "")
moonrank_library(engine STATIC moonrank-engine util engine)
target_link_libraries(moonrank_lib_engine PRIVATE m)
if(MOONRANK_ENGINE_ONLY)
  return()
endif()

set(private_libraries ${external_link_flags} -lm -pthread)
set(modules util os engine sched formats explain lua conf web ${bundled_in_library})
moonrank_library(static STATIC moonrank ${modules})
moonrank_library(moonrank SHARED moonrank ${modules})
target_link_libraries(moonrank_lib_static PRIVATE ${private_libraries})
target_link_libraries(moonrank_lib_moonrank PRIVATE ${private_libraries})

set(version_script "${PROJECT_SOURCE_DIR}/cmake/libmoonrank.map")
set_target_properties(moonrank_lib_moonrank PROPERTIES LINK_DEPENDS "${version_script}"
  SOVERSION ${abi_version} VERSION ${abi_version}.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH})
target_link_options(moonrank_lib_moonrank PRIVATE
  "LINKER:--version-script=${version_script}" LINKER:--gc-sections LINKER:--as-needed)
if(NOT MOONRANK_SANITIZE) # Clang leaves a sanitizer's runtime for the program to bring.
  target_link_options(moonrank_lib_moonrank PRIVATE LINKER:-z,defs)
endif()
