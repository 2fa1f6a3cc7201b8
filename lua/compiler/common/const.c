#include "lua/compiler/common/const.h"

#include <math.h>

bool mr_lc_protect(lua_State *lua, int pins, lua_CFunction function, void *data)
{
    if (!lua_checkstack(lua, 3))
        return false;
    lua_pushcfunction(lua, function);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, pins);
    lua_pushlightuserdata(lua, data);
    if (lua_pcall(lua, 2, 0, 0) == LUA_OK)
        return true;
    lua_pop(lua, 1);
    return false;
}

static bool is_pinned(int type)
{
    return type != LUA_TNIL && type != LUA_TBOOLEAN && type != LUA_TNUMBER;
}

static mr_lc_const unpinned_top(lua_State *lua)
{
    if (lua_isinteger(lua, -1))
        return mr_lc_const_integer(lua_tointeger(lua, -1));
    if (lua_type(lua, -1) == LUA_TNUMBER)
        return mr_lc_const_float(lua_tonumber(lua, -1));
    return (mr_lc_const){.type = lua_type(lua, -1), .integer = lua_toboolean(lua, -1)};
}

static lua_Integer pin_top(lua_State *lua)
{
    lua_pushvalue(lua, -1);
    lua_rawget(lua, MR_LC_PINS);
    lua_Integer pin = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    if (pin)
        return pin;
    pin = (lua_Integer)lua_rawlen(lua, MR_LC_PINS) + 1;
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, MR_LC_PINS, pin);
    lua_pushvalue(lua, -1);
    lua_pushinteger(lua, pin);
    lua_rawset(lua, MR_LC_PINS);
    return pin;
}

mr_lc_const mr_lc_pop_const(lua_State *lua)
{
    mr_lc_const constant = unpinned_top(lua);
    if (is_pinned(constant.type))
        constant.integer = pin_top(lua);
    lua_pop(lua, 1);
    return constant;
}

void mr_lc_push_const(lua_State *lua, mr_lc_const constant)
{
    if (is_pinned(constant.type))
        lua_rawgeti(lua, MR_LC_PINS, constant.integer);
    else if (constant.is_integer)
        lua_pushinteger(lua, constant.integer);
    else if (constant.type == LUA_TNUMBER)
        lua_pushnumber(lua, constant.real);
    else if (constant.type == LUA_TBOOLEAN)
        lua_pushboolean(lua, constant.integer != 0);
    else
        lua_pushnil(lua);
}

bool mr_lc_top_equals(lua_State *lua, mr_lc_const constant)
{
    if (!is_pinned(constant.type))
        return mr_lc_const_equal(unpinned_top(lua), constant);
    mr_lc_push_const(lua, constant);
    bool is_same = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 1);
    return is_same;
}

const char *mr_lc_const_string(lua_State *lua, mr_lc_const string)
{
    mr_lc_push_const(lua, string);
    const char *text = lua_tostring(lua, -1);
    lua_pop(lua, 1);
    return text;
}

mr_lc_const mr_lc_as_key(mr_lc_const key)
{
    lua_Integer integer;
    bool is_whole = key.type == LUA_TNUMBER && !key.is_integer && floor(key.real) == key.real;
    return is_whole && lua_numbertointeger(key.real, &integer) ? mr_lc_const_integer(integer) : key;
}

bool mr_lc_can_be_key(mr_lc_const key)
{
    return key.type != LUA_TNIL && (key.type != LUA_TNUMBER || key.is_integer || !isnan(key.real));
}

void mr_lc_mark_scratch_table(lua_State *lua, mr_lc_const table)
{
    mr_lc_push_const(lua, table);
    lua_pushboolean(lua, true);
    lua_rawsetp(lua, MR_LC_PINS, lua_topointer(lua, -2));
    lua_pop(lua, 1);
}

bool mr_lc_top_is_scratch_table(lua_State *lua)
{
    if (!lua_istable(lua, -1))
        return false;
    bool is_marked = lua_rawgetp(lua, MR_LC_PINS, lua_topointer(lua, -1)) != LUA_TNIL;
    lua_pop(lua, 1);
    return is_marked;
}
