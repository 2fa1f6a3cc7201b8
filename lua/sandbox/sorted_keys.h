/* Lua puts string keys in another order in every run. `moonrank check` sorts them instead, so that
 * it always prints the same. All functions here may raise. */
#pragma once

#include <lua.h>
#include <stdbool.h>

/* Replaces the table at the top of the stack with the list key, value, key, value... It has the
 * order of `next` or, if `is_sorted`, booleans, then numbers, then strings, then any other keys. */
void mr_list_contents(lua_State *lua, bool is_sorted);

/* Makes the `pairs` of the globals at `index` go through a table in that sorted order. */
void mr_sort_pairs(lua_State *lua, int index);
