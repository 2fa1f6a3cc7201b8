/* Conversions between configuration text, CSV files and Lua values. Any of them may raise. */
#pragma once

#include "lua/sandbox/sandbox.h"

/* Pushes an integer or a float, as it is written. On failure: -1, and nothing is pushed. */
int mr_push_number(lua_State *lua, const char *text, mr_error *err);
/* Pushes seconds: an integer, or math.huge. */
void mr_push_seconds(lua_State *lua, mr_time seconds);
/* Pushes a node that has no declared type: each scalar is what it looks like. */
void mr_push_node(lua_State *lua, const mr_node *node);
/* Pushes the rows of a CSV file by their first cell. On failure: -1, and nothing is pushed. */
int mr_push_csv(lua_State *lua, const char *path, mr_error *err);

/* Like lua_next, but in order (numbers, then strings) and over those keys alone. O(table). */
bool mr_next_in_order(lua_State *lua, int table);
/* Pushes the value at `index` as text for people, cut short if it is long. */
const char *mr_push_description(lua_State *lua, int index);
/* Pops a string or a userdata, keeps it alive as long as the state, and returns its bytes. */
void *mr_lua_anchor(lua_State *lua);
