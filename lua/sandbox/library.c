#include "lua/sandbox/library.h"

#include "formats/io/input.h"
#include "formats/io/text.h"
#include "lua/compiler/compile.h"
#include "lua/sandbox/guards.h"
#include "lua/sandbox/sandbox.h"
#include "lua/sandbox/sorted_keys.h"
#include "util/comma_list.h"
#include "util/os/clock.h"

#include <lualib.h>
#include <stdlib.h>

enum { LINES_PER_MINUTE = 50, LINE_WIDTH = 400 };

/* Only what is named here gets in, whatever a later Lua adds. */
static const struct {
    const char *table; /* NULL: the globals themselves. */
    lua_CFunction open;
    const char *members;
} allowed[] = {
    {NULL, luaopen_base,
     "assert error ipairs next pairs rawequal rawget rawlen rawset select tonumber tostring type "
     "_VERSION"},
    {"math", luaopen_math,
     "abs acos asin atan ceil cos deg exp floor fmod huge log max maxinteger min mininteger modf "
     "pi rad sin sqrt tan tointeger type ult "
     /* Most builds of Lua 5.4 keep these from 5.2, and scripts use them. */
     "cosh frexp ldexp log10 pow sinh tanh"},
    {"string", luaopen_string,
     "byte char find format gmatch gsub len lower match pack packsize rep reverse sub unpack "
     "upper"},
    {"table", luaopen_table, "concat insert move pack remove sort unpack"},
    {"utf8", luaopen_utf8, "char charpattern codepoint codes len offset"},
};

static const struct {
    const char *quoted; /* As Lua's messages name it. */
    const char *advice;
} missing[] = {
    {"global 'os'", "policies have no os; the time is in ctx"},
    {"global 'io'", "policies have no io; use a parameter of type 'file', or print"},
    {"global 'pcall'", "policies cannot catch errors"},
    {"global 'xpcall'", "policies cannot catch errors"},
    {"global 'load'", "policies cannot load code, except with require"},
    {"global 'loadfile'", "policies cannot load code, except with require"},
    {"global 'dofile'", "policies cannot load code, except with require"},
    {"global 'setmetatable'", "policies have no metatables"},
    {"global 'getmetatable'", "policies have no metatables"},
    {"global 'coroutine'", "policies have no coroutines"},
    {"global 'unpack'", "in Lua 5.4 it is table.unpack"},
    {"field 'random'", "policies have no math.random, so that a ranking can be repeated"},
};

const char *mr_explain_missing_global(lua_State *lua, const char *message)
{
    for (size_t i = 0; i < MR_COUNT(missing); i++) {
        if (strstr(message, "a nil value") && strstr(message, missing[i].quoted))
            return lua_pushfstring(lua, "%s: %s", message, missing[i].advice);
    }
    return message;
}

/* ---- print ---------------------------------------------------------------------------------- */

static void log_line(const mr_sandbox *sandbox, const char *text)
{
    mr_buffer line = {0};
    mr_put_printable(&line, sandbox->name);
    mr_put(&line, ": ");
    mr_put_fitted(&line, text, LINE_WIDTH);
    sandbox->log(sandbox->log_data, mr_buffer_text(&line));
    mr_buffer_clear(&line);
}

static bool may_print(mr_sandbox *sandbox)
{
    double now = mr_monotonic_seconds();
    if (now >= sandbox->print_window_ends) {
        sandbox->print_window_ends = now + 60;
        sandbox->printed = 0;
    }
    if (sandbox->printed > LINES_PER_MINUTE)
        return false;
    if (++sandbox->printed <= LINES_PER_MINUTE)
        return true;
    log_line(sandbox, "it prints too much: the rest of this minute's lines are dropped");
    return false;
}

static int print(lua_State *lua)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    if (!sandbox->log || !may_print(sandbox))
        return 0;
    int count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (int i = 1; i <= count; i++) {
        if (i > 1)
            luaL_addchar(&line, ' ');
        luaL_tolstring(lua, i, NULL);
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    log_line(sandbox, lua_tostring(lua, -1));
    return 0;
}

/* ---- require -------------------------------------------------------------------------------- */

static int load_module_text(lua_State *lua)
{
    mr_load_source(lua, lua_tostring(lua, 1), lua_touserdata(lua, 2));
    return 1;
}

static void load_module(lua_State *lua, const char *name)
{
    const char *directory = mr_sandbox_of(lua)->directory;
    if (!directory)
        luaL_error(lua, "cannot require '%s': this policy is not a file, so has no directory",
                   name);
    if (!*name || strchr(name, '/') || strstr(name, "..") || *name == '.')
        luaL_error(lua,
                   "cannot require '%s': expected a name such as 'util' or 'lib.util', for a file "
                   "in or below the policy's directory",
                   name);
    const char *file = luaL_gsub(lua, name, ".", "/");
    lua_pushcfunction(lua, load_module_text);
    const char *path = lua_pushfstring(lua, "%s%s.lua", directory, file);
    mr_error err;
    char *text = mr_read_file_with(mr_sandbox_of(lua)->files, path, MR_SOURCE_MAX, &err);
    if (!text)
        luaL_error(lua, "cannot require '%s': %s", name, err.text);
    lua_pushlightuserdata(lua, text);
    int status = lua_pcall(lua, 2, 1, 0);
    free(text);
    if (status != LUA_OK)
        lua_error(lua);
}

/* The upvalue of `require` maps names to modules. A module that is loading maps to that table. */
static int require(lua_State *lua)
{
    const int modules = lua_upvalueindex(1);
    const char *name = luaL_checkstring(lua, 1);
    if (lua_getfield(lua, modules, name) != LUA_TNIL) {
        if (lua_rawequal(lua, -1, modules))
            luaL_error(lua, "cannot require '%s': it requires itself, or has failed before", name);
        return 1;
    }
    load_module(lua, name);
    lua_pushvalue(lua, modules);
    lua_setfield(lua, modules, name);
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    if (lua_isnil(lua, -1))
        lua_pushboolean(lua, true);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, modules, name);
    return 1;
}

int mr_is_require(lua_CFunction function)
{
    return function == require;
}

/* ---- The globals ---------------------------------------------------------------------------- */

static void copy_members(lua_State *lua, int from, int to, const char *names)
{
    MR_FOR_EACH_WORD (name, names) {
        lua_pushlstring(lua, name.start, name.length);
        lua_pushvalue(lua, -1);
        lua_rawget(lua, from);
        lua_rawset(lua, to);
    }
}

int mr_open_library(lua_State *lua)
{
    lua_newtable(lua);
    int globals = lua_gettop(lua);
    for (size_t i = 0; i < MR_COUNT(allowed); i++) {
        lua_pushcfunction(lua, allowed[i].open);
        lua_call(lua, 0, 1);
        if (allowed[i].table) {
            lua_newtable(lua);
            copy_members(lua, globals + 1, globals + 2, allowed[i].members);
            lua_setfield(lua, globals, allowed[i].table);
        } else {
            copy_members(lua, globals + 1, globals, allowed[i].members);
        }
        lua_settop(lua, globals);
    }
    mr_guard_library(lua, globals);
    if (mr_sandbox_of(lua)->sorts_keys)
        mr_sort_pairs(lua, globals);

    /* Otherwise ("").dump would still reach the whole string library. */
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_getfield(lua, globals, "string");
    lua_setfield(lua, -2, "__index");

    lua_pushcfunction(lua, print);
    lua_setfield(lua, globals, "print");
    lua_newtable(lua);
    lua_pushcclosure(lua, require, 1);
    lua_setfield(lua, globals, "require");
    lua_pushvalue(lua, globals);
    lua_setfield(lua, globals, "_G");
    lua_pushvalue(lua, globals);
    lua_rawseti(lua, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
    mr_compiler_register_library(lua, globals);
    return 0;
}
