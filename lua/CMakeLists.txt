# Distributions name Lua 5.4 in several ways; the compiler reads only that version's bytecode.
pkg_search_module(MOONRANK_LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
if(MOONRANK_LUA_VERSION VERSION_GREATER_EQUAL 5.5)
  message(FATAL_ERROR "Found Lua ${MOONRANK_LUA_VERSION}: install the development files of 5.4")
endif()

moonrank_module(lua USES moonrank_formats PkgConfig::MOONRANK_LUA)

file(GLOB policies CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/policies/*.lua")
moonrank_embed(moonrank_lua mr_shipped_policies mr_shipped_policy lua/policy.h NAME_WE ${policies})
