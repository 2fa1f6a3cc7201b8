/* Lua values that the compiler holds on to. Equal values have equal bytes, 1 and 1.0 apart. */
#ifndef MR_LUA_COMPILER_COMMON_CONST_H
#define MR_LUA_COMPILER_COMMON_CONST_H

#include "util/error.h"

#include <lua.h>

/* Within mr_protect, the stack index of the table that keeps these values alive. It maps each to
 * a positive number and back. */
#define MR_PINS 1

typedef struct {
    int32_t type; /* LUA_TNIL and so on. */
    uint32_t is_integer;
    union {
        int64_t integer; /* Also a boolean, or the number in MR_PINS. */
        double real;
    };
} mr_known;

/* Calls `function` protected, with the table that the reference `pins` names, then `data`.
 * Returns whether it ended without an error. */
bool mr_protect(lua_State *lua, int pins, lua_CFunction function, void *data);

static inline void *mr_protected_data(lua_State *lua)
{
    return lua_touserdata(lua, MR_PINS + 1);
}

mr_known mr_pop_known(lua_State *lua); /* Raises if memory runs out. */
void mr_push_known(lua_State *lua, mr_known known);
/* Whether the value at the top of the stack is that very one. */
bool mr_top_is(lua_State *lua, mr_known known);
/* The text of a string, which lasts as long as the pins. */
const char *mr_known_text(lua_State *lua, mr_known string);

static inline mr_known mr_known_integer(int64_t integer)
{
    return (mr_known){.type = LUA_TNUMBER, .is_integer = true, .integer = integer};
}

static inline mr_known mr_known_float(double real)
{
    return (mr_known){.type = LUA_TNUMBER, .real = real};
}

static inline mr_known mr_known_boolean(bool boolean)
{
    return (mr_known){.type = LUA_TBOOLEAN, .integer = boolean};
}

static inline bool mr_known_same(mr_known a, mr_known b)
{
    return a.type == b.type && a.is_integer == b.is_integer && a.integer == b.integer;
}

#endif
