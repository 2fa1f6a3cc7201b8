#include "lua/sandbox/guards.h"

#include "lua/sandbox/pattern_cost.h"
#include "lua/sandbox/sandbox.h"

#include <math.h>

/* Below this many steps, a rough bound on a match is good enough. */
#define CHEAP_MATCH 100000

enum { ROUGH_STEPS_PER_INSTRUCTION = 100, BYTES_COMPARED_PER_INSTRUCTION = 256 };

/* Charges `cost`, then runs Lua's own function in this frame, so that its messages are unchanged. A
 * guard leaves bad arguments for that function to reject. */
static int proceed(lua_State *lua, double cost)
{
    mr_charge(lua, cost);
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static double integer_argument(lua_State *lua, int index)
{
    return (double)lua_tointeger(lua, index);
}

static double length_of_table(lua_State *lua)
{
    return lua_istable(lua, 1) ? (double)lua_rawlen(lua, 1) : 0;
}

/* Where a search begins, from 0, if the argument at `index` says so. */
static size_t search_start(lua_State *lua, int index, size_t length)
{
    lua_Integer start = index ? lua_tointeger(lua, index) : 0;
    if (start >= 0)
        return start ? (size_t)start - 1 : 0;
    return start < -(lua_Integer)length ? 0 : length - (size_t)-start;
}

/* What a match takes is not known, so the interpreter is counted the least, and a lookup more. */
static void count_match(mr_sandbox *sandbox, const mr_search *search, double rough_cost)
{
    if (*search->pattern != '^' || !sandbox->is_measuring)
        sandbox->work += MR_WORK_MATCHED_BYTE * (search->length - search->start);
    if (!sandbox->is_measuring)
        sandbox->work += (uint64_t)MR_MIN(rough_cost, CHEAP_MATCH) / MR_WORK_MATCH_STEPS_PER_UNIT;
}

static double cost_of_match(lua_State *lua, mr_search_kind kind, int start_index)
{
    mr_search search = {.kind = kind};
    search.subject = lua_tolstring(lua, 1, &search.length);
    search.pattern = lua_tolstring(lua, 2, &search.pattern_length);
    if (!search.subject || !search.pattern)
        return 0;
    search.start = search_start(lua, start_index, search.length);
    if (search.start > search.length)
        return 0;
    double rough_cost = mr_rough_match_cost(&search);
    count_match(mr_sandbox_of(lua), &search, rough_cost);
    if (rough_cost <= CHEAP_MATCH) {
        mr_charge_time_only(lua, rough_cost / ROUGH_STEPS_PER_INSTRUCTION);
        return 1;
    }
    /* Working the cost out must itself be affordable. */
    mr_charge(lua, (double)(search.length - search.start) * (double)search.pattern_length / 16);
    void *scratch = lua_newuserdatauv(lua, mr_match_scratch_size(&search), 0);
    double cost = mr_match_cost(&search, scratch);
    lua_pop(lua, 1);
    return cost;
}

static int guard_find(lua_State *lua)
{
    if (lua_toboolean(lua, 4))
        return proceed(lua, (double)lua_rawlen(lua, 1) * (double)lua_rawlen(lua, 2) /
                                BYTES_COMPARED_PER_INSTRUCTION);
    return proceed(lua, cost_of_match(lua, MR_SEARCH_FIRST, 3));
}

static int guard_match(lua_State *lua)
{
    return proceed(lua, cost_of_match(lua, MR_SEARCH_FIRST, 3));
}

static int guard_gmatch(lua_State *lua)
{
    return proceed(lua, cost_of_match(lua, MR_SEARCH_GMATCH, 3));
}

static int guard_gsub(lua_State *lua)
{
    return proceed(lua, cost_of_match(lua, MR_SEARCH_GSUB, 0));
}

static int guard_rep(lua_State *lua)
{
    return proceed(lua, integer_argument(lua, 2) / 2);
}

static int guard_move(lua_State *lua)
{
    return proceed(lua, integer_argument(lua, 3) - integer_argument(lua, 2));
}

/* A few keys that are powers of two can make a table's length 2^40. */
static int guard_insert(lua_State *lua)
{
    return proceed(lua, lua_gettop(lua) == 3 ? length_of_table(lua) - integer_argument(lua, 2) : 0);
}

static int guard_remove(lua_State *lua)
{
    bool shifts = !lua_isnoneornil(lua, 2);
    return proceed(lua, shifts ? length_of_table(lua) - integer_argument(lua, 2) : 0);
}

/* Comparing strings, one at each level of the sort, can take all of their bytes. */
static double cost_of_strings(lua_State *lua, double length)
{
    double bytes = 0;
    for (lua_Integer i = 1; i <= (lua_Integer)length; i++) {
        if (lua_rawgeti(lua, 1, i) == LUA_TSTRING)
            bytes += (double)lua_rawlen(lua, -1);
        lua_pop(lua, 1);
    }
    return bytes / BYTES_COMPARED_PER_INSTRUCTION;
}

static int guard_sort(lua_State *lua)
{
    double length = length_of_table(lua), levels = log2(length + 1);
    mr_charge(lua, length);
    return proceed(lua, (length + cost_of_strings(lua, length)) * levels - length);
}

static int guard_concat(lua_State *lua)
{
    double last = lua_isnoneornil(lua, 4) ? length_of_table(lua) : integer_argument(lua, 4);
    return proceed(lua, last - integer_argument(lua, 3));
}

static int guard_unpack(lua_State *lua)
{
    double last = lua_isnoneornil(lua, 3) ? length_of_table(lua) : integer_argument(lua, 3);
    return proceed(lua, last - integer_argument(lua, 2));
}

void mr_guard_library(lua_State *lua, int index)
{
    static const struct {
        const char *table;
        const char *name;
        lua_CFunction guard;
    } guards[] = {
        {"string", "find", guard_find},     {"string", "match", guard_match},
        {"string", "gmatch", guard_gmatch}, {"string", "gsub", guard_gsub},
        {"string", "rep", guard_rep},       {"table", "move", guard_move},
        {"table", "insert", guard_insert},  {"table", "remove", guard_remove},
        {"table", "sort", guard_sort},      {"table", "concat", guard_concat},
        {"table", "unpack", guard_unpack},
    };
    for (size_t i = 0; i < MR_COUNT(guards); i++) {
        lua_getfield(lua, index, guards[i].table);
        lua_getfield(lua, -1, guards[i].name);
        lua_pushcclosure(lua, guards[i].guard, 1);
        lua_setfield(lua, -2, guards[i].name);
        lua_pop(lua, 1);
    }
}
