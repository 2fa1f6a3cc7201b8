#include "lua/sandbox.h"

#include "engine/hash.h"
#include "formats/clock.h"
#include "formats/text.h"
#include "lua/library.h"

#include <inttypes.h>
#include <stdlib.h>

/* Filling or collecting this many bytes takes about as long as one instruction. */
enum { BYTES_PER_INSTRUCTION = 32, SMALL_BLOCK = 256 };

/* Several times what an ordinary instruction takes. */
#define SLOW_INSTRUCTION_SECONDS 1e-8

/* ---- The meter ------------------------------------------------------------------------------ */

void mr_sandbox_begin_round(mr_sandbox *sandbox)
{
    double seconds = sandbox->limits.round_seconds;
    sandbox->round_spent = 0;
    sandbox->round_ends = seconds > 0 ? mr_monotonic_seconds() + seconds : 0;
    sandbox->is_late = false;
}

void mr_sandbox_check_time(mr_sandbox *sandbox)
{
    if (sandbox->round_ends > 0 && mr_monotonic_seconds() > sandbox->round_ends)
        sandbox->is_late = true;
}

static void describe_exhaustion(const mr_sandbox *sandbox, mr_error *err)
{
    if (sandbox->is_late)
        mr_set_error(err, MR_EPOLICY, "the pass ran past its time limit of %g s",
                     sandbox->limits.round_seconds);
    else
        mr_set_error(err, MR_EPOLICY,
                     "the pass has spent its budget of %" PRIu64 " instructions: is there an "
                     "endless loop, or does memory run short?",
                     sandbox->limits.pass_instructions);
}

int mr_sandbox_fail_exhausted(const mr_sandbox *sandbox, mr_error *err)
{
    describe_exhaustion(sandbox, err);
    return mr_fail_at(err, "%s:%d", sandbox->label, sandbox->line);
}

static void raise_overrun(lua_State *lua, const char *hint)
{
    lua_pushfstring(lua, "over the budget of %I instructions: %s",
                    (LUAI_UACINT)mr_sandbox_of(lua)->budget, hint);
    lua_error(lua);
}

/* A loop around string.format is few instructions and much time, so a call that has used up its
 * free instructions also pays the pass for its time. Its own budget is by count alone, so that
 * whether one job fails does not depend on the machine. */
static void charge_for_time(mr_sandbox *sandbox, int counted)
{
    double now = mr_cpu_seconds();
    double timed = (now - sandbox->cpu_mark) / SLOW_INSTRUCTION_SECONDS;
    if (sandbox->cpu_mark > 0 && timed > counted)
        sandbox->round_spent += (uint64_t)(timed - counted);
    sandbox->cpu_mark = now;
}

static void count_instructions(lua_State *lua, lua_Debug *event)
{
    (void)event;
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    sandbox->spent += (uint64_t)sandbox->step;
    charge_for_time(sandbox, sandbox->step);
    if (sandbox->spent >= sandbox->budget)
        raise_overrun(lua, "is there an endless loop?");
    mr_sandbox_check_time(sandbox);
    if (mr_sandbox_is_exhausted(sandbox)) {
        mr_error err;
        describe_exhaustion(sandbox, &err);
        mr_raise(lua, &err);
    }
}

void mr_charge(lua_State *lua, double instructions)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    if (sandbox->budget == 0 || instructions <= 0)
        return;
    if ((double)sandbox->spent + instructions > (double)sandbox->budget &&
        instructions < MR_FREE_INSTRUCTIONS)
        raise_overrun(lua, "is there an endless loop?");
    /* Work that is refused costs nothing, so one job's hostile text cannot drain the pass. */
    if ((double)sandbox->spent + instructions > (double)sandbox->budget)
        raise_overrun(lua, "this call of a library function would take too long");
    sandbox->spent += (uint64_t)instructions;
}

void mr_grant_free_instructions(lua_State *lua)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    sandbox->cpu_mark = 0;
    if (sandbox->spent < sandbox->budget)
        lua_sethook(lua, count_instructions, LUA_MASKCOUNT, sandbox->step);
}

static void start_meter(mr_sandbox *sandbox, uint64_t budget, bool counted)
{
    int step = counted ? (int)MR_MIN(budget, MR_FREE_INSTRUCTIONS) : 0;
    if (step || sandbox->step)
        lua_sethook(sandbox->lua, count_instructions, step ? LUA_MASKCOUNT : 0, step);
    sandbox->step = step;
    sandbox->budget = budget;
    sandbox->spent = 0;
    sandbox->cpu_mark = 0;
}

/* `s = s .. "x"` is a few instructions however long s has grown, so large blocks are paid for. */
static void charge_for_block(mr_sandbox *sandbox, size_t size)
{
    sandbox->spent += size / BYTES_PER_INSTRUCTION;
    /* An allocator may not raise an error, but it may have the hook run at once. */
    if (sandbox->spent >= sandbox->budget && sandbox->step)
        lua_sethook(sandbox->lua, count_instructions, LUA_MASKCOUNT, 1);
}

static void *allocate(void *data, void *block, size_t old_size, size_t new_size)
{
    mr_sandbox *sandbox = data;
    if (!block)
        old_size = 0; /* Lua passes the kind of object in its place. */
    if (new_size == 0) {
        free(block);
        sandbox->memory -= old_size;
        return NULL;
    }
    if (new_size > old_size && new_size - old_size > sandbox->limits.memory - sandbox->memory) {
        /* Lua answers a refusal with a full collection. */
        sandbox->round_spent += sandbox->memory / BYTES_PER_INSTRUCTION;
        return NULL;
    }
    void *resized = realloc(block, new_size);
    if (!resized)
        return NULL;
    sandbox->memory += new_size - old_size;
    if (new_size > old_size + SMALL_BLOCK && sandbox->budget)
        charge_for_block(sandbox, new_size - old_size);
    return resized;
}

/* ---- Errors --------------------------------------------------------------------------------- */

/* Whether the message already has a "FILE:LINE: " in it. */
static bool has_place(const char *message)
{
    for (const char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        size_t digits = strspn(colon + 1, "0123456789");
        if (digits && colon[digits + 1] == ':' && colon[digits + 2] == ' ')
            return true;
    }
    return false;
}

static int add_place(lua_State *lua)
{
    const char *message = lua_tostring(lua, 1);
    if (!message)
        message = lua_pushfstring(lua, "error() was given a %s", luaL_typename(lua, 1));
    message = mr_explain_missing_global(lua, message);
    lua_Debug frame;
    for (int level = 1; !has_place(message) && lua_getstack(lua, level, &frame); level++) {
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
        mr_output text = {0};
        mr_put_fitted(&text, lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "failed",
                      sizeof err->text - 8);
        mr_set_error(err, MR_EPOLICY, "%s", mr_output_text(&text));
        mr_output_clear(&text);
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

void mr_call_hook(lua_State *lua, int argument_count, int result_count)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    start_meter(sandbox, sandbox->limits.pass_instructions, true);
    lua_call(lua, argument_count, result_count);
    sandbox->budget = 0;
}

int mr_sandbox_call_for_job(mr_sandbox *sandbox, int argument_count, int result_count, int handler,
                            bool may_loop)
{
    start_meter(sandbox, sandbox->limits.job_instructions, may_loop);
    int status = lua_pcall(sandbox->lua, argument_count, result_count, handler);
    if (sandbox->spent >= MR_MIN(sandbox->budget, MR_FREE_INSTRUCTIONS))
        sandbox->round_spent += sandbox->spent;
    if (sandbox->cpu_mark > 0)
        charge_for_time(sandbox, 0);
    sandbox->budget = 0;
    return status;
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
    sandbox->lua = lua_newstate(allocate, sandbox);
    if (!sandbox->lua)
        return mr_fail(err, MR_ENOMEM, "%s: a Lua state does not fit in %zu bytes of memory",
                       sandbox->label, sandbox->limits.memory);
    *(mr_sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    lua_pushcfunction(sandbox->lua, add_place);
    return mr_sandbox_run(sandbox, mr_open_library, NULL, err);
}

void mr_sandbox_close(mr_sandbox *sandbox)
{
    if (sandbox->lua)
        lua_close(sandbox->lua);
    sandbox->lua = NULL;
}
