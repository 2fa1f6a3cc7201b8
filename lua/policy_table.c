/* Checks the table that a policy's file returns, and takes its parts. */
#include "lua/policy_internal.h"

#include "formats/io/text.h"
#include "lua/unknown_fields.h"
#include "lua/values.h"

/* The hooks come first, in the order of mr_hook. */
static const struct {
    const char *name;
    int type;
} parts[] = {
    {"score", LUA_TFUNCTION},     {"init", LUA_TFUNCTION},  {"update", LUA_TFUNCTION},
    {"fini", LUA_TFUNCTION},      {"params", LUA_TTABLE},   {"peers", LUA_TTABLE},
    {"description", LUA_TSTRING}, {"examples", LUA_TTABLE},
};

/* A policy may keep helpers in its table, but a hook with a typo would silently never run. */
static void reject_misspelt_key(lua_State *lua, const char *label, int definition)
{
    if (lua_type(lua, -2) != LUA_TSTRING)
        return;
    mr_suggestion suggestion = {.wrong = lua_tostring(lua, -2)};
    for (size_t i = 0; i < MR_COUNT(parts); i++) {
        if (strcmp(suggestion.wrong, parts[i].name) == 0)
            return;
        bool is_absent = lua_getfield(lua, definition, parts[i].name) == LUA_TNIL;
        lua_pop(lua, 1);
        if (is_absent && lua_type(lua, -1) == parts[i].type)
            mr_suggest(&suggestion, parts[i].name);
    }
    if (suggestion.best)
        luaL_error(lua, "%s: '%s' is no part of a policy: did you mean '%s'?", label,
                   suggestion.wrong, suggestion.best);
}

static void check_parts(lua_State *lua, const char *label, int definition)
{
    static const char shape[] = "return { score = function(job, p, ctx) ... end }";
    if (!lua_istable(lua, definition))
        luaL_error(lua, "%s: it returns %s%s: expected it to end with %s", label,
                   lua_isnil(lua, definition) ? "" : "a ", luaL_typename(lua, definition), shape);
    for (lua_pushnil(lua); lua_next(lua, definition); lua_pop(lua, 1))
        reject_misspelt_key(lua, label, definition);
    for (size_t i = 0; i < MR_COUNT(parts); i++) {
        int type = lua_getfield(lua, definition, parts[i].name);
        if (type == LUA_TNIL && i == MR_SCORE)
            luaL_error(lua, "%s: the policy has no score: expected %s", label, shape);
        if (type != LUA_TNIL && type != parts[i].type)
            luaL_error(lua, "%s: %s is a %s: expected a %s", label, parts[i].name,
                       lua_typename(lua, type), lua_typename(lua, parts[i].type));
        lua_pop(lua, 1);
    }
}

/* The length of the list on top of the stack, which may have nothing else in it. */
static size_t length_of_list(lua_State *lua, const char *label, const char *name, const char *model)
{
    size_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        count++;
    if (count != lua_rawlen(lua, -1))
        luaL_error(lua, "%s: %s must be a list, as in %s = %s", label, name, name, model);
    return count;
}

static void read_peers(lua_State *lua, mr_policy *policy)
{
    const char *label = policy->info.label;
    size_t count = length_of_list(lua, label, "peers", "{ \"user\", \"qos\" }");
    if (count == 0 || count > MR_PEER_FIELDS_MAX)
        luaL_error(lua, "%s: peers names %I fields: expected 1 to %d", label, (LUAI_UACINT)count,
                   MR_PEER_FIELDS_MAX);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        const char *name = luaL_tolstring(lua, -1, NULL);
        const mr_field *field = mr_find_field(mr_fields, name, MR_IN_POLICIES);
        if (!field)
            mr_raise_unknown_field(lua, lua_pushfstring(lua, "%s: peers: a job", label), name,
                                   mr_fields, NULL);
        else if (field->type != MR_TYPE_TEXT || field->column >= MR_TEXT_STATE)
            luaL_error(lua,
                       "%s: peers cannot be found by '%s': expected a string field that jobs "
                       "share, such as user, account or qos",
                       label, name);
        else
            policy->peer_fields[policy->peer_field_count++] = (mr_text)field->column;
        lua_pop(lua, 2);
    }
    policy->views.has_peers = true;
}

void mr_read_definition(lua_State *lua, mr_policy *policy, int index)
{
    int top = lua_gettop(lua);
    check_parts(lua, policy->info.label, index);
    for (mr_hook hook = 0; hook < MR_HOOK_COUNT; hook++) {
        if (lua_getfield(lua, index, parts[hook].name) == LUA_TNIL)
            continue;
        lua_Debug function;
        lua_pushvalue(lua, -1);
        lua_getinfo(lua, ">S", &function);
        policy->hook_lines[hook] = MR_MAX(function.linedefined, 1);
        policy->hooks[hook] = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    if (lua_getfield(lua, index, "description") != LUA_TNIL)
        policy->info.description = mr_lua_anchor(lua);
    if (lua_getfield(lua, index, "peers") != LUA_TNIL)
        read_peers(lua, policy);
    if (lua_getfield(lua, index, "examples") != LUA_TNIL) {
        policy->info.example_count = length_of_list(lua, policy->info.label, "examples",
                                                    "{ { job = { wait = 60 }, want = 1 } }");
        policy->examples = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    lua_settop(lua, top);
}
