/* The globals that a policy starts with. */
#pragma once

#include <lua.h>

#define MR_SOURCE_MAX (4U << 20) /* Bytes in a policy's file, or in one that it requires. */

/* A lua_CFunction that fills the globals of a new state. */
int mr_open_library(lua_State *lua);

/* `message`, with a word of explanation if it is about a part of Lua that the sandbox lacks. */
const char *mr_explain_missing_global(lua_State *lua, const char *message);

/* Whether calling that function may run Lua code that was not among its arguments. */
int mr_is_require(lua_CFunction function);
