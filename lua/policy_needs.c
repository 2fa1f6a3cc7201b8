#include "lua/policy_needs.h"

#include "formats/values/units.h"
#include "lua/unknown_fields.h"
#include "lua/values.h"

#include <stdio.h>

/* Reads the duration on top of the stack. */
static mr_time read_window(lua_State *lua)
{
    mr_time window = 0;
    if (lua_type(lua, -1) == LUA_TSTRING)
        mr_parse_duration(lua_tostring(lua, -1), MR_BARE_REJECTED, &window, NULL);
    else
        window = lua_tointeger(lua, -1);
    if (window <= 0 || window > MR_HISTORY_WINDOW_MAX)
        luaL_error(lua,
                   "needs.history is '%s': expected a duration from 1 second to 10 years, such as "
                   "\"7d\"",
                   mr_push_description(lua, -1));
    return window;
}

/* Reads the policy's `needs`, which is the only argument, or raises. */
static int read_declaration(lua_State *lua)
{
    mr_policy *policy = mr_policy_of(lua);
    if (lua_isfunction(lua, 1)) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, policy->params.p);
        mr_call_hook(lua, 1, 1);
    }
    if (lua_isnil(lua, 1))
        return 0;
    if (!lua_istable(lua, 1) || lua_rawlen(lua, 1))
        luaL_error(lua, "needs must be a table such as { machine = true, history = \"7d\" }, or a "
                        "function of p that returns one");
    mr_check_keys(lua, 1, "needs", mr_need_names);
    mr_needs needs = {0};
    for (mr_need need = 0; need < MR_NEED_COUNT; need++) {
        lua_getfield(lua, 1, mr_need_names[need]);
        if (!lua_toboolean(lua, -1))
            continue;
        if (need == MR_NEED_HISTORY)
            needs.window = read_window(lua);
        else if (!lua_isboolean(lua, -1))
            luaL_error(lua, "needs.%s is '%s': expected true or false", mr_need_names[need],
                       mr_push_description(lua, -1));
        needs.kinds |= 1U << need;
    }
    policy->views.needs = needs;
    return 0;
}

static bool mentions(const char *source, const char *table, const char *field)
{
    char name[64];
    snprintf(name, sizeof name, "%s.%s", table, field);
    return strstr(source, name) != NULL;
}

static bool mentions_optional_input(const char *source)
{
    for (const mr_field *field = mr_fields; field->name; field++) {
        if (mr_need_of_field(field) != MR_NEED_COUNT && mentions(source, "job", field->name))
            return true;
    }
    for (size_t i = mr_ctx_count((mr_needs){0}); i < MR_CTX_COUNT; i++) {
        if (mentions(source, "ctx", mr_ctx_names[i]))
            return true;
    }
    return false;
}

/* A policy may keep anything in its table, so a `needs` that is no declaration may be its own data.
 * It is an error only in a policy that reads an optional input: at once if its source shows that,
 * and otherwise at the read. */
void mr_read_needs(lua_State *lua, mr_policy *policy, int definition)
{
    if (policy->spec->is_formula) {
        policy->views.needs = policy->spec->options.needs;
        mr_advise_needs_of_formula(lua);
        return;
    }
    lua_pushcfunction(lua, read_declaration);
    lua_getfield(lua, definition, "needs");
    int status = lua_pcall(lua, 1, 0, 0);
    policy->sandbox.budget = 0;
    if (status == LUA_OK)
        return;
    if (status != LUA_ERRRUN)
        lua_error(lua);
    if (mentions_optional_input(policy->spec->source))
        luaL_error(lua, "%s: %s", policy->info.label, luaL_tolstring(lua, -1, NULL));
    mr_keep_fault_of_needs(lua);
}
