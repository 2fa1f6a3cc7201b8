#include "lua/policy_needs.h"

#include "formats/values/units.h"
#include "lua/unknown_fields.h"
#include "lua/values.h"

#define WINDOW_MAX ((mr_time)3660 * 86400)

/* Reads the duration on top of the stack. */
static mr_time read_window(lua_State *lua, const char *label)
{
    mr_time window = 0;
    if (lua_type(lua, -1) == LUA_TSTRING)
        mr_parse_duration(lua_tostring(lua, -1), MR_BARE_REJECTED, &window, NULL);
    else
        window = lua_tointeger(lua, -1);
    if (window <= 0 || window > WINDOW_MAX)
        luaL_error(lua,
                   "%s: needs.history is '%s': expected a duration from 1 second to 10 years, such "
                   "as \"7d\"",
                   label, mr_push_description(lua, -1));
    return window;
}

/* Pushes the table of needs, or nil. */
static void push_needs(lua_State *lua, mr_policy *policy, int definition)
{
    if (lua_getfield(lua, definition, "needs") == LUA_TFUNCTION) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, policy->params.p);
        mr_call_hook(lua, 1, 1);
    }
    if (!lua_isnil(lua, -1) && (!lua_istable(lua, -1) || lua_rawlen(lua, -1)))
        luaL_error(lua,
                   "%s: needs must be a table such as { machine = true, history = \"7d\" }, or a "
                   "function of p that returns one",
                   policy->info.label);
}

void mr_read_needs(lua_State *lua, mr_policy *policy, int definition)
{
    const char *label = policy->info.label;
    mr_needs *needs = &policy->views.needs;
    push_needs(lua, policy, definition);
    int table = lua_gettop(lua);
    if (lua_istable(lua, table))
        mr_check_keys(lua, table, lua_pushfstring(lua, "%s: needs", label), mr_need_names);
    for (mr_need need = 0; lua_istable(lua, table) && need < MR_NEED_COUNT; need++) {
        lua_getfield(lua, table, mr_need_names[need]);
        needs->kinds |= (unsigned)lua_toboolean(lua, -1) << need;
        if (need == MR_NEED_HISTORY && lua_toboolean(lua, -1))
            needs->window = read_window(lua, label);
        lua_pop(lua, 1);
    }
    lua_settop(lua, table - 1);
}
