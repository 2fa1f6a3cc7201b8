#include "lua/compiler/common/const.h"

bool mr_protect(lua_State *lua, int pins, lua_CFunction function, void *data)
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

static mr_known unpinned_top(lua_State *lua)
{
    if (lua_isinteger(lua, -1))
        return mr_known_integer(lua_tointeger(lua, -1));
    if (lua_type(lua, -1) == LUA_TNUMBER)
        return mr_known_float(lua_tonumber(lua, -1));
    return (mr_known){.type = lua_type(lua, -1), .integer = lua_toboolean(lua, -1)};
}

static lua_Integer pin_top(lua_State *lua)
{
    lua_pushvalue(lua, -1);
    lua_rawget(lua, MR_PINS);
    lua_Integer pin = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    if (pin)
        return pin;
    pin = (lua_Integer)lua_rawlen(lua, MR_PINS) + 1;
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, MR_PINS, pin);
    lua_pushvalue(lua, -1);
    lua_pushinteger(lua, pin);
    lua_rawset(lua, MR_PINS);
    return pin;
}

mr_known mr_pop_known(lua_State *lua)
{
    mr_known known = unpinned_top(lua);
    if (is_pinned(known.type))
        known.integer = pin_top(lua);
    lua_pop(lua, 1);
    return known;
}

void mr_push_known(lua_State *lua, mr_known known)
{
    if (is_pinned(known.type))
        lua_rawgeti(lua, MR_PINS, known.integer);
    else if (known.is_integer)
        lua_pushinteger(lua, known.integer);
    else if (known.type == LUA_TNUMBER)
        lua_pushnumber(lua, known.real);
    else if (known.type == LUA_TBOOLEAN)
        lua_pushboolean(lua, known.integer != 0);
    else
        lua_pushnil(lua);
}

bool mr_top_is(lua_State *lua, mr_known known)
{
    if (!is_pinned(known.type))
        return mr_known_same(unpinned_top(lua), known);
    mr_push_known(lua, known);
    bool is_same = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 1);
    return is_same;
}

const char *mr_known_text(lua_State *lua, mr_known string)
{
    mr_push_known(lua, string);
    const char *text = lua_tostring(lua, -1);
    lua_pop(lua, 1);
    return text;
}
