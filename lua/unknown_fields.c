#include "lua/unknown_fields.h"

#include "formats/io/text.h"

#include <lauxlib.h>

const char *mr_push_unknown_field(lua_State *lua, const char *what, const char *name,
                                  const mr_field *fields, const char *const *others)
{
    /* What job_submit.lua and sacct call them, where no misspelling would lead there. */
    static const char *const aliases[][2] = {
        {"user_name", "user"},      {"user_id", "user"},    {"group_id", "group"},
        {"job_id", "id"},           {"min_nodes", "nodes"}, {"num_nodes", "nodes"},
        {"min_cpus", "cpus"},       {"num_cpus", "cpus"},   {"submit_time", "submit"},
        {"start_time", "start"},    {"wait_time", "wait"},  {"age", "wait"},
        {"walltime", "time_limit"}, {"mem", "memory"},      {"gres", "gpus"},
    };
    mr_suggestion suggestion = {.wrong = name};
    for (const mr_field *field = fields; field && field->name; field++) {
        if (field->flags & MR_IN_POLICIES)
            mr_suggest(&suggestion, field->name);
    }
    for (; others && *others; others++)
        mr_suggest(&suggestion, *others);
    for (size_t i = 0; fields == mr_fields && i < MR_COUNT(aliases); i++) {
        if (strcmp(name, aliases[i][0]) == 0)
            suggestion.best = aliases[i][1];
    }
    if (!suggestion.best)
        return lua_pushfstring(lua, "%s has no field '%s'", what, name);
    return lua_pushfstring(lua, "%s has no field '%s': did you mean '%s'?", what, name,
                           suggestion.best);
}

int mr_raise_unknown_field(lua_State *lua, const char *what, const char *name,
                           const mr_field *fields, const char *const *others)
{
    return luaL_error(lua, "%s", mr_push_unknown_field(lua, what, name, fields, others));
}

void mr_check_keys(lua_State *lua, int index, const char *what, const char *const *keys)
{
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 2)) {
        const char *name = luaL_tolstring(lua, -2, NULL);
        const char *const *key = keys;
        while (*key && strcmp(*key, name) != 0)
            key++;
        if (!*key)
            mr_raise_unknown_field(lua, what, name, NULL, keys);
    }
}

/* Its address is a key in the registry, whose value is true for a formula, or a message. */
static const char needs_advice = 0;

void mr_advise_needs_of_formula(lua_State *lua)
{
    lua_pushboolean(lua, true);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &needs_advice);
}

void mr_keep_fault_of_needs(lua_State *lua)
{
    if (lua_type(lua, -1) != LUA_TSTRING) {
        lua_pop(lua, 1);
        lua_pushliteral(lua, "the function needs fails");
    }
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &needs_advice);
}

const char *mr_push_undeclared_need(lua_State *lua, const char *what, const char *name,
                                    mr_need need)
{
    const char *key = mr_need_names[need], *value = need == MR_NEED_HISTORY ? "\"7d\"" : "true";
    int advice = lua_rawgetp(lua, LUA_REGISTRYINDEX, &needs_advice);
    if (advice == LUA_TSTRING)
        lua_pushfstring(lua, "%s.%s cannot be read, because %s", what, name, lua_tostring(lua, -1));
    else if (advice == LUA_TBOOLEAN)
        lua_pushfstring(lua, "%s.%s needs the line needs: {%s: %s} beside the formula", what, name,
                        key, value);
    else
        lua_pushfstring(lua, "%s.%s needs the line needs = { %s = %s } in the policy", what, name,
                        key, value);
    lua_remove(lua, -2);
    return lua_tostring(lua, -1);
}
