#include "lua/sandbox/sandbox.h"

#include "formats/io/text.h"
#include "lua/sandbox/budget.h"
#include "lua/sandbox/library.h"
#include "util/hash.h"

/* ---- Errors --------------------------------------------------------------------------------- */

/* Whether the message already has a "FILE:LINE: " in it. */
static bool has_location(const char *message)
{
    for (const char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && colon[digits + 1] == ':' && colon[digits + 2] == ' ')
            return true;
    }
    return false;
}

static int add_location(lua_State *lua)
{
    const char *message = lua_tostring(lua, 1);
    if (!message)
        message = lua_pushfstring(lua, "error() was given a %s", luaL_typename(lua, 1));
    message = mr_explain_missing_global(lua, message);
    lua_Debug frame;
    for (int level = 1; !has_location(message) && lua_getstack(lua, level, &frame); level++) {
        if (lua_getinfo(lua, "Sl", &frame) && frame.currentline > 0)
            message =
                lua_pushfstring(lua, "%s:%d: %s", frame.short_src, frame.currentline, message);
    }
    lua_pushstring(lua, message);
    return 1;
}

int mr_sandbox_fail(mr_sandbox *sandbox, int status, mr_error *err)
{
    lua_State *lua = sandbox->lua;
    if (status == LUA_ERRMEM) {
        mr_set_error(err, MR_EPOLICY, "%s:%d: out of memory: a policy may hold %g MiB",
                     sandbox->label, sandbox->line, (double)sandbox->limits.memory / (1 << 20));
    } else {
        /* The message may quote a job's text. */
        mr_buffer text = {0};
        mr_put_fitted(&text, lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "failed",
                      sizeof err->text - 8);
        mr_set_error(err, MR_EPOLICY, "%s", mr_buffer_text(&text));
        mr_buffer_clear(&text);
    }
    lua_pop(lua, 1);
    return -1;
}

int mr_raise(lua_State *lua, const mr_error *err)
{
    lua_pushstring(lua, err->text);
    return lua_error(lua);
}

/* ---- Calls ---------------------------------------------------------------------------------- */

int mr_sandbox_run(mr_sandbox *sandbox, lua_CFunction body, void *data, mr_error *err)
{
    lua_pushcfunction(sandbox->lua, body);
    lua_pushlightuserdata(sandbox->lua, data);
    int status = lua_pcall(sandbox->lua, 1, 0, MR_MESSAGE_HANDLER);
    sandbox->budget = 0;
    return status == LUA_OK ? 0 : mr_sandbox_fail(sandbox, status, err);
}

void mr_load_source(lua_State *lua, const char *label, const char *text)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    for (const char *byte = text; *byte; byte++)
        sandbox->hash = mr_hash_mix(sandbox->hash + (unsigned char)*byte, 0x9e3779b97f4a7c15U);
    if (*text == '#')
        text += strcspn(text, "\r\n"); /* The line's end stays, and so do the line numbers. */
    const char *chunk_name = lua_pushfstring(lua, "@%s", label);
    if (*text == LUA_SIGNATURE[0])
        luaL_error(lua, "%s:1: this is compiled Lua: expected source text", label);
    if (luaL_loadbufferx(lua, text, strlen(text), chunk_name, "t") != LUA_OK)
        lua_error(lua);
    lua_remove(lua, -2);
}

int mr_sandbox_open(mr_sandbox *sandbox, mr_error *err)
{
    sandbox->lua = lua_newstate(mr_metered_allocate, sandbox);
    if (!sandbox->lua)
        return mr_fail(err, MR_ENOMEM, "%s: a Lua state does not fit in %zu bytes of memory",
                       sandbox->label, sandbox->limits.memory);
    *(mr_sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    lua_pushcfunction(sandbox->lua, add_location);
    return mr_sandbox_run(sandbox, mr_open_library, NULL, err);
}

void mr_sandbox_close(mr_sandbox *sandbox)
{
    if (sandbox->lua)
        lua_close(sandbox->lua);
    sandbox->lua = NULL;
}
