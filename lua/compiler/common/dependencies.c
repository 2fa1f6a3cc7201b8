#include "lua/compiler/common/dependencies.h"

#include "util/array.h"
#include "util/hash.h"

#include <stdlib.h>

/* Its address is the registry's key to the set of marks. */
static const char restless_places = 0;

void mr_watches_clear(mr_watches *watches)
{
    free(watches->items);
    mr_symbols_clear(&watches->seen);
    *watches = (mr_watches){0};
}

/* Replaces the table at the top of the stack. */
static void list_contents(lua_State *lua)
{
    lua_Integer count = 0;
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, -3); count += 2) {
        lua_rawseti(lua, -3, count + 2);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, count + 1);
    }
    lua_remove(lua, -2);
}

/* Pushes the owner, then the value. The contents of a table are just the table. */
static void push_place(lua_State *lua, mr_place place)
{
    mr_push_known(lua, place.owner);
    if (place.kind == MR_PLACE_FIELD) {
        mr_push_known(lua, place.key);
        lua_rawget(lua, -2);
    } else if (place.kind == MR_PLACE_UPVALUE) {
        lua_getupvalue(lua, -1, (int)place.key.integer);
    } else if (place.kind == MR_PLACE_LENGTH) {
        lua_pushinteger(lua, (lua_Integer)lua_rawlen(lua, -1));
    } else {
        lua_pushvalue(lua, -1);
    }
}

mr_known mr_read_and_watch(mr_work *work, mr_watches *watches, mr_place place)
{
    uint32_t index = mr_intern(work, &watches->seen, &place, sizeof place);
    if (index < watches->count)
        return watches->items[index].value;
    mr_need(work, MR_RESERVE(watches->items, watches->capacity, watches->count + 1, NULL));
    push_place(work->lua, place);
    if (place.kind == MR_PLACE_CONTENTS)
        list_contents(work->lua);
    mr_known value = mr_pop_known(work->lua);
    lua_pop(work->lua, 1);
    watches->items[watches->count++] = (mr_watch){place, value};
    return value;
}

static uint64_t identity(lua_State *lua, mr_known known)
{
    mr_push_known(lua, known);
    const void *address = lua_topointer(lua, -1);
    lua_pop(lua, 1);
    return address ? (uintptr_t)address : (uint64_t)known.integer;
}

/* Two places that share a mark by chance cost a little speed, and nothing else. */
static lua_Integer mark_of(lua_State *lua, mr_place place)
{
    uint64_t parts[] = {place.kind, identity(lua, place.owner), identity(lua, place.key)};
    return mr_hash(parts, sizeof parts, mr_hash_address(&restless_places));
}

bool mr_is_restless(lua_State *lua, mr_place place)
{
    int top = lua_gettop(lua);
    bool is_marked = lua_rawgetp(lua, LUA_REGISTRYINDEX, &restless_places) == LUA_TTABLE &&
                     lua_rawgeti(lua, -1, mark_of(lua, place)) != LUA_TNIL;
    lua_settop(lua, top);
    return is_marked;
}

static void mark_restless(lua_State *lua, mr_place place)
{
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &restless_places) != LUA_TTABLE) {
        lua_newtable(lua);
        lua_pushvalue(lua, -1);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, &restless_places);
    }
    lua_pushboolean(lua, true);
    lua_rawseti(lua, -2, mark_of(lua, place));
}

/* Unlike ==, tells 1 from 1.0 and 0.0 from -0.0, and finds NaN the same as itself. */
static bool is_listed(lua_State *lua, int index, int list, lua_Integer position)
{
    lua_pushvalue(lua, index);
    bool is_number = lua_rawgeti(lua, list, position) == LUA_TNUMBER;
    if (is_number) {
        bool is_same = mr_top_is(lua, mr_pop_known(lua));
        lua_pop(lua, 1);
        return is_same;
    }
    bool is_same = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    return is_same;
}

static bool top_has_contents(lua_State *lua, mr_known contents)
{
    int table = lua_gettop(lua), list = table + 1;
    lua_Integer count = 0;
    mr_push_known(lua, contents);
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1), count += 2) {
        if (!is_listed(lua, -2, list, count + 1) || !is_listed(lua, -1, list, count + 2))
            return false;
    }
    return count == (lua_Integer)lua_rawlen(lua, list);
}

bool mr_watches_hold(lua_State *lua, const mr_watches *watches)
{
    int top = lua_gettop(lua);
    bool all_hold = true;
    for (size_t i = 0; i < watches->count; i++) {
        const mr_watch *watch = &watches->items[i];
        push_place(lua, watch->place);
        bool holds = watch->place.kind == MR_PLACE_CONTENTS ? top_has_contents(lua, watch->value)
                                                            : mr_top_is(lua, watch->value);
        if (!holds)
            mark_restless(lua, watch->place);
        all_hold &= holds;
        lua_settop(lua, top);
    }
    return all_hold;
}
