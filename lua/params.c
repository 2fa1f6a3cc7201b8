#include "lua/params.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "lua/table_file.h"
#include "lua/unknown_fields.h"
#include "lua/values.h"

#include <math.h>

typedef enum { NUMBER, DURATION, TIME, STRING, BOOLEAN, TABLE, CSV_FILE, TYPE_COUNT } param_type;

static const char *const type_names[] = {"number",  "duration", "time", "string",
                                         "boolean", "table",    "file"};
static const char *const declaration_keys[] = {"type", "default", "help", NULL};

struct mr_param {
    param_type type;
    mr_table_file file;
};

bool mr_params_refresh(lua_State *lua, mr_params *params)
{
    bool changed = false;
    for (size_t i = 0; i < params->count; i++) {
        mr_error err;
        params->has_files |= params->each[i].file.path != NULL;
        int result = mr_table_file_refresh(lua, &params->each[i].file, &err);
        if (result < 0)
            luaL_error(lua, "parameter '%s': %s", params->shown[i].name, err.text);
        changed |= result > 0;
    }
    return changed;
}

/* ---- Values written in Lua: defaults, and those of examples --------------------------------- */

static int reject_value(lua_State *lua, param_type type, mr_error *err)
{
    return mr_fail(err, MR_EINVAL, "the %s '%s' is not a %s", luaL_typename(lua, -2),
                   lua_tostring(lua, -1), type_names[type]);
}

static bool is_in_seconds(param_type type)
{
    return type == DURATION || type == TIME;
}

/* As Unix time, 20250301 would be a day in 1970. */
static int parse_time(const char *text, mr_time *time, mr_error *err)
{
    if (strlen(text) == 8 && strspn(text, "0123456789") == 8 && strncmp(text, "20", 2) == 0)
        return mr_fail(err, MR_EINVAL, "'%s' looks like a date: write it as %.4s-%.2s-%.2s", text,
                       text, text + 4, text + 6);
    return mr_parse_time(text, time, err);
}

static int parse_seconds(param_type type, const char *text, mr_time *seconds, mr_error *err)
{
    return type == TIME ? parse_time(text, seconds, err)
                        : mr_parse_duration(text, MR_BARE_REJECTED, seconds, err);
}

/* Checks the value on top of the stack. A duration or a time becomes seconds; a path stays. */
static int convert_lua_value(lua_State *lua, param_type type, mr_error *err)
{
    static const int lua_types[] = {LUA_TNUMBER,  LUA_TNUMBER, LUA_TNUMBER, LUA_TSTRING,
                                    LUA_TBOOLEAN, LUA_TTABLE,  LUA_TTABLE};
    int given = lua_type(lua, -1);
    if (given == LUA_TSTRING && is_in_seconds(type)) {
        mr_time seconds = 0;
        if (parse_seconds(type, lua_tostring(lua, -1), &seconds, err) < 0)
            return -1;
        lua_pop(lua, 1);
        mr_push_seconds(lua, seconds);
        return 0;
    }
    bool fits = given == lua_types[type] || (given == LUA_TSTRING && type == CSV_FILE);
    if (given == LUA_TNIL || (fits && !(is_in_seconds(type) && lua_tonumber(lua, -1) < 0)))
        return 0;
    mr_push_description(lua, -1);
    return reject_value(lua, type, err);
}

/* ---- Values from the configuration ---------------------------------------------------------- */

static int push_configured(lua_State *lua, param_type type, const mr_node *node, mr_error *err)
{
    bool is_scalar = node->kind == MR_NODE_SCALAR;
    mr_time seconds = 0;
    bool boolean = false;
    if (type == TABLE && is_scalar)
        return mr_fail(err, MR_EINVAL, "'%s' is not a table: expected a list or a mapping",
                       mr_excerpt(node->text).text);
    if (type != TABLE && !is_scalar)
        return mr_fail(err, MR_EINVAL, "expected %s%s, not a list or a mapping",
                       type == CSV_FILE ? "the path of a CSV " : "one ", type_names[type]);
    if (type != TABLE && !*node->text && !(type == STRING && node->quoted))
        return mr_fail(err, MR_EINVAL, "it has no value: expected a %s", type_names[type]);
    switch (type) {
    case NUMBER:
        return mr_push_number(lua, node->text, err);
    case DURATION:
    case TIME:
        if (parse_seconds(type, node->text, &seconds, err) < 0)
            return -1;
        mr_push_seconds(lua, seconds);
        return 0;
    case BOOLEAN:
        if (mr_parse_boolean(node->text, &boolean, err) < 0)
            return -1;
        lua_pushboolean(lua, boolean);
        return 0;
    case TABLE:
        mr_push_node(lua, node);
        return 0;
    default:
        lua_pushstring(lua, node->text);
        return 0;
    }
}

static const mr_node *find_configured(const mr_params *params, const char *name)
{
    const mr_node *given = params->spec->options.params;
    for (size_t i = 0; given && i < given->count; i++) {
        if (strcmp(given->items[i].key, name) == 0)
            return &given->items[i];
    }
    return NULL;
}

static const char *push_location(lua_State *lua, const mr_params *params, const mr_node *node)
{
    const char *file = params->spec->options.params_file;
    return node->line ? lua_pushfstring(lua, "%s:%I", file, (LUAI_UACINT)node->line) : file;
}

/* ---- Names ---------------------------------------------------------------------------------- */

/* The declared name that is closest to `name`, which may be that very name; or NULL. */
static const char *nearest_param(const mr_params *params, const char *name)
{
    mr_suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < params->count; i++) {
        if (strcmp(params->shown[i].name, name) == 0)
            return params->shown[i].name;
        mr_suggest(&suggestion, params->shown[i].name);
    }
    return suggestion.best;
}

static void check_name(lua_State *lua, const mr_params *params, const char *name,
                       const char *location)
{
    const char *nearest = nearest_param(params, name);
    if (nearest && strcmp(nearest, name) == 0)
        return;
    lua_pushfstring(lua, "%s%s%s has no parameter '%s': ", location, *location ? ": " : "",
                    *location ? params->spec->label : "the policy", mr_excerpt(name).text);
    if (nearest)
        lua_pushfstring(lua, "did you mean '%s'?", nearest);
    else
        lua_pushstring(lua, params->count ? "expected " : "it declares none");
    lua_concat(lua, 2);
    for (size_t i = 0; !nearest && i < params->count; i++) {
        const char *joint = i == 0 ? "" : i + 1 < params->count ? ", " : " or ";
        lua_pushfstring(lua, "%s%s", joint, params->shown[i].name);
        lua_concat(lua, 2);
    }
    lua_error(lua);
}

static void check_names(lua_State *lua, const mr_params *params, int example)
{
    const mr_node *given = params->spec->options.params;
    int top = lua_gettop(lua);
    for (size_t i = 0; given && i < given->count; i++, lua_settop(lua, top))
        check_name(lua, params, given->items[i].key, push_location(lua, params, &given->items[i]));
    if (!example || lua_isnil(lua, example))
        return;
    for (lua_pushnil(lua); lua_next(lua, example); lua_settop(lua, top + 1))
        check_name(lua, params, luaL_tolstring(lua, -2, NULL), "");
}

static int note_misspelling(lua_State *lua)
{
    mr_params *params = lua_touserdata(lua, lua_upvalueindex(1));
    const char *name = luaL_tolstring(lua, 2, NULL);
    const char *nearest = nearest_param(params, name);
    if (nearest && strcmp(nearest, name) != 0)
        snprintf(params->misspelling, sizeof params->misspelling,
                 "p.%.40s is not a parameter: did you mean p.%.40s?", mr_excerpt(name).text,
                 nearest);
    return 0;
}

void mr_params_detect_typos(lua_State *lua, mr_params *params)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, params->p);
    lua_newtable(lua);
    lua_pushlightuserdata(lua, params);
    lua_pushcclosure(lua, note_misspelling, 1);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

/* ---- Declarations --------------------------------------------------------------------------- */

static void reject_declaration(lua_State *lua, const mr_params *params, const char *name,
                               const char *why)
{
    luaL_error(lua, "%s: parameter '%s': %s", params->spec->label, name, why);
}

/* A table is itself the default, unless it has a type, or both a default and help. */
static bool is_long_form(lua_State *lua, int index)
{
    if (!lua_istable(lua, index))
        return false;
    bool has_type = lua_getfield(lua, index, "type") == LUA_TSTRING;
    bool has_help = lua_getfield(lua, index, "help") == LUA_TSTRING;
    bool has_default = lua_getfield(lua, index, "default") != LUA_TNIL;
    lua_pop(lua, 3);
    return has_type || (has_help && has_default);
}

static param_type find_type(lua_State *lua, const mr_params *params, const char *name,
                            const char *type_name)
{
    for (param_type type = 0; type < TYPE_COUNT; type++) {
        if (strcmp(type_name, type_names[type]) == 0)
            return type;
    }
    reject_declaration(lua, params, name,
                       lua_pushfstring(lua,
                                       "no type is called '%s': expected number, duration, "
                                       "time, string, boolean, table or file",
                                       type_name));
    return TYPE_COUNT;
}

/* Takes the declaration on top of the stack, and pushes its default. */
static void declare(lua_State *lua, mr_params *params, size_t i)
{
    int declaration = lua_gettop(lua);
    mr_policy_param *shown = &params->shown[i];
    const char *type_name = NULL;
    shown->help = "";
    if (is_long_form(lua, declaration)) {
        const char *what =
            lua_pushfstring(lua, "%s: parameter '%s'", params->spec->label, shown->name);
        mr_check_keys(lua, declaration, what, declaration_keys);
        if (lua_getfield(lua, declaration, "help") == LUA_TSTRING)
            shown->help = mr_lua_anchor(lua);
        lua_getfield(lua, declaration, "type");
        type_name = lua_tostring(lua, -1);
        lua_getfield(lua, declaration, "default");
    }
    param_type type =
        find_type(lua, params, shown->name, type_name ? type_name : luaL_typename(lua, -1));
    params->each[i] = (mr_param){.type = type};
    shown->type = type_names[type];
    mr_error err;
    if (convert_lua_value(lua, type, &err) < 0)
        reject_declaration(lua, params, shown->name, err.text);
}

/* Returns the value on top of the stack as a string for display. */
static const char *text_of(lua_State *lua, param_type type)
{
    if (lua_isnil(lua, -1))
        return "";
    if (type == DURATION && (lua_isinteger(lua, -1) || isinf(lua_tonumber(lua, -1))))
        lua_pushstring(
            lua, mr_format_duration(lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : MR_UNLIMITED)
                     .text);
    else if (type == TIME && (lua_isinteger(lua, -1) || isinf(lua_tonumber(lua, -1))))
        lua_pushstring(
            lua, mr_format_time(lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : MR_NEVER).text);
    else if (lua_type(lua, -1) == LUA_TSTRING)
        lua_pushvalue(lua, -1);
    else
        mr_push_description(lua, -1);
    return mr_lua_anchor(lua);
}

/* Replaces the default on top of the stack with the parameter's value. */
static int choose_value(lua_State *lua, mr_params *params, size_t i, int example,
                        const mr_node **source, mr_error *err)
{
    mr_policy_param *shown = &params->shown[i];
    mr_param *param = &params->each[i];
    const mr_policy_spec *spec = params->spec;
    const mr_node *node = find_configured(params, shown->name);
    bool has_default = !lua_isnil(lua, -1);
    shown->default_text = text_of(lua, param->type);
    shown->given = node != NULL;

    int fallback = lua_gettop(lua);
    if (example && !lua_isnil(lua, example) &&
        lua_getfield(lua, example, shown->name) != LUA_TNIL) {
        if (convert_lua_value(lua, param->type, err) < 0)
            return -1;
    } else if (node && !(example && has_default)) {
        *source = node;
        if (push_configured(lua, param->type, node, err) < 0)
            return -1;
    } else {
        lua_settop(lua, fallback);
    }
    shown->value_text = text_of(lua, param->type);
    if (param->type != CSV_FILE || lua_type(lua, -1) != LUA_TSTRING)
        return 0;
    bool is_own = !*source && spec->own_directory;
    return mr_table_file_open(lua, &param->file,
                              is_own ? spec->own_directory : spec->options.directory, err);
}

static size_t count_declarations(lua_State *lua, const mr_params *params, int declared)
{
    size_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, declared); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) != LUA_TSTRING)
            luaL_error(lua, "%s: each of params needs a name, as in params = { cap = 100 }",
                       params->spec->label);
        if (++count > MR_PARAMS_MAX)
            luaL_error(lua, "%s: a policy may have %d parameters: use one of type table",
                       params->spec->label, MR_PARAMS_MAX);
    }
    return count;
}

void mr_params_open(lua_State *lua, mr_params *params, int declared, int example)
{
    const mr_node *given = params->spec->options.params;
    if (given && given->kind != MR_NODE_MAPPING)
        luaL_error(lua, "%s: params: expected a mapping, as in {cap: 100}",
                   push_location(lua, params, given));
    size_t count = count_declarations(lua, params, declared);
    lua_newuserdatauv(lua, count * sizeof *params->each, 0);
    params->each = mr_lua_anchor(lua);
    lua_newuserdatauv(lua, count * sizeof *params->shown, 0);
    params->shown = mr_lua_anchor(lua);

    lua_newtable(lua);
    int p = lua_gettop(lua);
    for (lua_pushnil(lua); mr_next_in_order(lua, declared); lua_settop(lua, p + 1)) {
        size_t i = params->count++;
        lua_pushvalue(lua, -2);
        const char *name = params->shown[i].name = mr_lua_anchor(lua);
        declare(lua, params, i);
        const mr_node *source = NULL;
        mr_error err;
        if (choose_value(lua, params, i, example, &source, &err) < 0)
            luaL_error(lua, "%s: parameter '%s': %s",
                       source ? push_location(lua, params, source) : params->spec->label, name,
                       err.text);
        lua_setfield(lua, p, name);
    }
    check_names(lua, params, example);
    params->p = luaL_ref(lua, LUA_REGISTRYINDEX);
}
