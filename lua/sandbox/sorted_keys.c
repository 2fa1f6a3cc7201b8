#include "lua/sandbox/sorted_keys.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int type;
    double number;
    const char *string;
    lua_Integer position; /* In the unsorted list. */
} sort_key;

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left, *b = right;
    if (a->type != b->type)
        return a->type - b->type;
    return a->string ? strcmp(a->string, b->string)
                     : (a->number > b->number) - (a->number < b->number);
}

static sort_key pop_sort_key(lua_State *lua, lua_Integer position)
{
    sort_key key = {.type = lua_type(lua, -1), .position = position};
    if (key.type == LUA_TSTRING)
        key.string = lua_tostring(lua, -1);
    else
        key.number = key.type == LUA_TNUMBER ? lua_tonumber(lua, -1) : lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return key;
}

/* Replaces the list of contents at the top of the stack with a sorted one. */
static void sort_contents(lua_State *lua)
{
    int list = lua_gettop(lua);
    lua_Integer count = (lua_Integer)lua_rawlen(lua, list) / 2;
    sort_key *keys = lua_newuserdatauv(lua, (size_t)count * sizeof *keys, 0);
    for (lua_Integer i = 0; i < count; i++) {
        lua_rawgeti(lua, list, 2 * i + 1);
        keys[i] = pop_sort_key(lua, 2 * i + 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    lua_newtable(lua);
    for (lua_Integer i = 0; i < 2 * count; i++) {
        lua_rawgeti(lua, list, keys[i / 2].position + i % 2);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_replace(lua, list);
    lua_settop(lua, list);
}

void mr_list_contents(lua_State *lua, bool is_sorted)
{
    lua_Integer count = 0;
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, -3); count += 2) {
        lua_rawseti(lua, -3, count + 2);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, count + 1);
    }
    lua_remove(lua, -2);
    if (is_sorted)
        sort_contents(lua);
}

/* Like `next`. Its upvalue maps each key to the one after it, and itself to the first. The
 * value is read now, since the loop may have changed or cleared it. */
static int next_sorted(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 2);
    lua_pushvalue(lua, lua_isnil(lua, 2) ? lua_upvalueindex(1) : 2);
    while (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, 1) != LUA_TNIL)
            return 2;
        lua_pop(lua, 1);
    }
    return 1;
}

/* Its upvalue is Lua's own `pairs`, which deals with all but tables. */
static int sorted_pairs(lua_State *lua)
{
    if (!lua_istable(lua, 1))
        return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
    lua_settop(lua, 1);
    lua_pushvalue(lua, 1);
    mr_list_contents(lua, true);
    const int contents = 2, successors = 3;
    lua_newtable(lua);
    lua_pushvalue(lua, successors);
    for (lua_Integer i = 1; lua_rawgeti(lua, contents, i) != LUA_TNIL; i += 2) {
        lua_rawset(lua, successors);
        lua_rawgeti(lua, contents, i);
    }
    lua_settop(lua, successors);
    lua_pushcclosure(lua, next_sorted, 1);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

void mr_sort_pairs(lua_State *lua, int index)
{
    lua_getfield(lua, index, "pairs");
    lua_pushcclosure(lua, sorted_pairs, 1);
    lua_setfield(lua, index, "pairs");
}
