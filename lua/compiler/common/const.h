/* Lua values that are known at compile time. Two constants are equal if their bytes are, so 1 and
 * 1.0 differ. Strings, tables and functions are pinned in a table against garbage collection. */
#pragma once

#include "util/error.h"

#include <lua.h>

/* The stack index of the pin table within mr_lc_protect. It maps values to numbers and back. */
#define MR_LC_PINS 1

typedef struct {
    int32_t type; /* LUA_TNIL and so on. */
    uint32_t is_integer;
    union {
        int64_t integer; /* Also a boolean, or the number in MR_LC_PINS. */
        double real;
    };
} mr_lc_const;

/* Calls `function` protected, with two arguments: the table that the reference `pins` names, and
 * `data`. Returns whether it ended without an error. */
bool mr_lc_protect(lua_State *lua, int pins, lua_CFunction function, void *data);

static inline void *mr_lc_protected_data(lua_State *lua)
{
    return lua_touserdata(lua, MR_LC_PINS + 1);
}

mr_lc_const mr_lc_pop_const(lua_State *lua); /* Raises if memory runs out. */
void mr_lc_push_const(lua_State *lua, mr_lc_const constant);
/* Whether the value at the top of the stack is identical to the constant. */
bool mr_lc_top_equals(lua_State *lua, mr_lc_const constant);
/* Returns the bytes of a string constant. They last as long as the pin table. */
const char *mr_lc_const_string(lua_State *lua, mr_lc_const string);
/* Returns the constant as a table's key: Lua stores the key 2.0 as the integer 2. */
mr_lc_const mr_lc_as_key(mr_lc_const key);
bool mr_lc_can_be_key(mr_lc_const key); /* Anything can but nil and NaN. */

/* A scratch table is one of the policy's that `score` writes to, so a lookup must not read it. The
 * mark is kept in the pin table. Making it raises if memory runs out. */
void mr_lc_mark_scratch_table(lua_State *lua, mr_lc_const table);
bool mr_lc_top_is_scratch_table(lua_State *lua);

static inline mr_lc_const mr_lc_const_integer(int64_t integer)
{
    return (mr_lc_const){.type = LUA_TNUMBER, .is_integer = true, .integer = integer};
}

static inline mr_lc_const mr_lc_const_float(double real)
{
    return (mr_lc_const){.type = LUA_TNUMBER, .real = real};
}

static inline mr_lc_const mr_lc_const_boolean(bool boolean)
{
    return (mr_lc_const){.type = LUA_TBOOLEAN, .integer = boolean};
}

static inline bool mr_lc_const_equal(mr_lc_const a, mr_lc_const b)
{
    return a.type == b.type && a.is_integer == b.is_integer && a.integer == b.integer;
}
