# Distributions name Lua 5.4 in several ways; the compiler reads only that version's bytecode.
pkg_search_module(LUA REQUIRED IMPORTED_TARGET GLOBAL lua5.4 lua-5.4 lua54 lua>=5.4)

moonrank_room(lua USES moonrank_formats PkgConfig::LUA)

# The shipped policies become one C file. Changing a policy configures again.
file(GLOB policies CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/policies/*.lua")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${policies})
set(rows "")
foreach(policy ${policies})
  get_filename_component(name "${policy}" NAME_WE)
  file(READ "${policy}" bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", (const char[]){${bytes} 0}},\n")
endforeach()
file(CONFIGURE OUTPUT shipped.c CONTENT
  "#include \"lua/policy.h\"\n\nconst mr_shipped_policy mr_shipped_policies[] = {\n${rows}    {0},\n};\n")
target_sources(moonrank_lua PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/shipped.c")
