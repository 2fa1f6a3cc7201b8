/* Lua counts no instructions inside its C functions, and a few of those can run for ever on small
 * arguments. Each of them gets a guard in front, which pays the budget for the work first. */
#pragma once

#include <lua.h>

/* Puts the guards into the `string` and `table` of the globals at `index`. */
void mr_guard_library(lua_State *lua, int index);
