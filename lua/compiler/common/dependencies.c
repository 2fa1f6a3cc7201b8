#include "lua/compiler/common/dependencies.h"

#include "lua/sandbox/sorted_keys.h"
#include "util/array.h"
#include "util/hash.h"

#include <stdlib.h>

/* The address of this variable is the registry key of the set of volatile locations. */
static const char volatile_locations = 0;

void mr_lc_dependencies_clear(mr_lc_dependencies *dependencies)
{
    free(dependencies->items);
    mr_symbols_clear(&dependencies->seen);
    *dependencies = (mr_lc_dependencies){0};
}

/* Pushes the owner, then the value. The contents of a table are just the table. */
static void push_location(lua_State *lua, mr_lc_location location)
{
    mr_lc_push_const(lua, location.owner);
    if (location.kind == MR_LC_LOCATION_FIELD) {
        mr_lc_push_const(lua, location.key);
        lua_rawget(lua, -2);
    } else if (location.kind == MR_LC_LOCATION_UPVALUE) {
        lua_getupvalue(lua, -1, (int)location.key.integer);
    } else if (location.kind == MR_LC_LOCATION_LENGTH) {
        lua_pushinteger(lua, (lua_Integer)lua_rawlen(lua, -1));
    } else {
        lua_pushvalue(lua, -1);
    }
}

mr_lc_const mr_lc_read_dependency(mr_lc_unit *unit, mr_lc_dependencies *dependencies,
                                  mr_lc_location location)
{
    uint32_t index = mr_lc_intern(unit, &dependencies->seen, &location, sizeof location);
    if (index < dependencies->count)
        return dependencies->items[index].value;
    mr_lc_check_alloc(unit, MR_RESERVE(dependencies->items, dependencies->capacity,
                                       dependencies->count + 1, NULL));
    push_location(unit->lua, location);
    if (location.kind >= MR_LC_LOCATION_CONTENTS) {
        mr_list_contents(unit->lua, unit->sorts_keys);
        dependencies->value_count += lua_rawlen(unit->lua, -1) / 2;
    }
    dependencies->value_count++;
    mr_lc_const value = mr_lc_pop_const(unit->lua);
    lua_pop(unit->lua, 1);
    dependencies->items[dependencies->count++] = (mr_lc_dependency){location, value};
    return value;
}

void mr_lc_assume(mr_lc_unit *unit, mr_lc_dependencies *dependencies, mr_lc_dependency assumed)
{
    if (dependencies->assumption_count == MR_LC_ASSUMPTIONS_MAX)
        mr_lc_reject_size(unit);
    size_t index = dependencies->count;
    mr_lc_const initial = mr_lc_read_dependency(unit, dependencies, assumed.location);
    dependencies->items[index].value = assumed.value;
    if (!mr_lc_const_equal(initial, assumed.value))
        dependencies->unmet |= 1U << dependencies->assumption_count;
    dependencies->assumptions[dependencies->assumption_count++] =
        (mr_lc_assumption){index, initial};
}

static uint64_t identity(lua_State *lua, mr_lc_const constant)
{
    mr_lc_push_const(lua, constant);
    const void *address = lua_topointer(lua, -1);
    lua_pop(lua, 1);
    return address ? (uintptr_t)address : (uint64_t)constant.integer;
}

/* Hashes a location. A collision only makes one more location volatile, which is safe. */
static lua_Integer mark_of(lua_State *lua, mr_lc_location location)
{
    uint64_t parts[] = {location.kind, identity(lua, location.owner), identity(lua, location.key)};
    return mr_hash(parts, sizeof parts, mr_hash_address(&volatile_locations));
}

bool mr_lc_is_volatile(lua_State *lua, mr_lc_location location)
{
    int top = lua_gettop(lua);
    bool is_marked = lua_rawgetp(lua, LUA_REGISTRYINDEX, &volatile_locations) == LUA_TTABLE &&
                     lua_rawgeti(lua, -1, mark_of(lua, location)) != LUA_TNIL;
    lua_settop(lua, top);
    return is_marked;
}

static void mark_volatile(lua_State *lua, mr_lc_location location)
{
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &volatile_locations) != LUA_TTABLE) {
        lua_newtable(lua);
        lua_pushvalue(lua, -1);
        lua_rawsetp(lua, LUA_REGISTRYINDEX, &volatile_locations);
    }
    lua_pushboolean(lua, true);
    lua_rawseti(lua, -2, mark_of(lua, location));
}

/* Unlike ==, tells 1 from 1.0 and 0.0 from -0.0, and finds NaN the same as itself. */
static bool is_listed(lua_State *lua, int index, int list, lua_Integer position)
{
    lua_pushvalue(lua, index);
    bool is_number = lua_rawgeti(lua, list, position) == LUA_TNUMBER;
    if (is_number) {
        bool is_same = mr_lc_top_equals(lua, mr_lc_pop_const(lua));
        lua_pop(lua, 1);
        return is_same;
    }
    bool is_same = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    return is_same;
}

static bool top_has_contents(lua_State *lua, mr_lc_const contents, bool are_values_compared)
{
    int table = lua_gettop(lua), list = table + 1;
    lua_Integer count = 0;
    mr_lc_push_const(lua, contents);
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1), count += 2) {
        if (!is_listed(lua, -2, list, count + 1) ||
            (are_values_compared && !is_listed(lua, -1, list, count + 2)))
            return false;
    }
    return count == (lua_Integer)lua_rawlen(lua, list);
}

static bool has_value(lua_State *lua, mr_lc_location location, mr_lc_const value)
{
    int top = lua_gettop(lua);
    push_location(lua, location);
    bool has = location.kind >= MR_LC_LOCATION_CONTENTS
                   ? top_has_contents(lua, value, location.kind == MR_LC_LOCATION_CONTENTS)
                   : mr_lc_top_equals(lua, value);
    lua_settop(lua, top);
    return has;
}

/* If dependency `index` is an assumption, and its location still has its initial value, marks
 * it as unmet and returns true. */
static bool mark_unmet(lua_State *lua, mr_lc_dependencies *dependencies, size_t index)
{
    for (size_t i = 0; i < dependencies->assumption_count; i++) {
        const mr_lc_assumption *assumption = &dependencies->assumptions[i];
        if (assumption->index == index &&
            has_value(lua, dependencies->items[index].location, assumption->initial)) {
            dependencies->unmet |= 1U << i;
            return true;
        }
    }
    return false;
}

bool mr_lc_dependencies_hold(lua_State *lua, mr_lc_dependencies *dependencies)
{
    bool all_hold = true;
    dependencies->unmet = 0;
    for (size_t i = 0; i < dependencies->count; i++) {
        const mr_lc_dependency *dependency = &dependencies->items[i];
        if (has_value(lua, dependency->location, dependency->value) ||
            mark_unmet(lua, dependencies, i))
            continue;
        mark_volatile(lua, dependency->location);
        all_hold = false;
    }
    return all_hold;
}
