/* What a policy spends, in instructions, time and memory, and when it must stop.
 *
 * A call's own budget is by count alone, so that whether one job fails does not depend on the
 * machine. The round also pays for time, since one instruction can take very long. The CPU clock
 * costs more than a simple job does, so it is read only for a sample of the jobs, and on suspicion.
 */
#include "lua/sandbox/budget.h"

#include "lua/sandbox/sandbox.h"
#include "util/os/clock.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Filling or collecting this many bytes takes about as long as one instruction. */
    BYTES_PER_INSTRUCTION = 32,
    SMALL_BLOCK = 256,
    /* One instruction can scan all of a string, so the hook runs oftener while long ones exist. */
    LONG_STRING = 64 << 10,
    BYTES_SCANNED_PER_STEP = 32 << 20,
    REJECTION_INSTRUCTIONS = 300, /* For the message, which is made off the clock. */
    MEASURING_STEP = 4,
    JOBS_PER_SAMPLE = 256,
    JOBS_TIMED_AFTER_A_COSTLY_ONE = 4096,
    /* Filling all of the memory with small objects takes seconds, so a leak is detected earlier. */
    RETAINED_MIN = 64 << 20,
    FREE_BYTES_PER_JOB = 128,
};

/* Several times what an ordinary instruction takes. */
#define SLOW_INSTRUCTION_SECONDS 1e-8
#define FREE_SECONDS             2e-4

/* ---- Rounds --------------------------------------------------------------------------------- */

void mr_sandbox_renew_budget(mr_sandbox *sandbox)
{
    sandbox->round = (mr_round){.memory = sandbox->memory};
}

void mr_sandbox_begin_round(mr_sandbox *sandbox)
{
    double seconds = sandbox->limits.round_seconds;
    mr_sandbox_renew_budget(sandbox);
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
    else if (sandbox->round.retained)
        mr_set_error(err, MR_EPOLICY,
                     "score is running out of memory: it has kept %zu MiB in one pass, and a "
                     "policy may hold %zu MiB",
                     sandbox->round.retained >> 20, sandbox->limits.memory >> 20);
    else
        mr_set_error(err, MR_EPOLICY,
                     "the pass has spent its budget of %" PRIu64 " instructions "
                     "(limits.pass_instructions): is there an endless loop, or is memory short?",
                     sandbox->limits.pass_instructions);
}

int mr_sandbox_fail_exhausted(const mr_sandbox *sandbox, mr_error *err)
{
    describe_exhaustion(sandbox, err);
    return mr_fail_at(err, "%s:%d", sandbox->label, sandbox->line);
}

/* ---- Instructions and time ------------------------------------------------------------------ */

static void raise_overrun(lua_State *lua, const char *hint)
{
    const mr_sandbox *sandbox = mr_sandbox_of(lua);
    lua_pushfstring(lua, "over the budget of %I instructions (limits.%s): %s",
                    (LUAI_UACINT)sandbox->budget,
                    sandbox->is_in_hook ? "pass_instructions" : "job_instructions", hint);
    lua_error(lua);
}

static void raise_if_exhausted(lua_State *lua)
{
    const mr_sandbox *sandbox = mr_sandbox_of(lua);
    if (mr_sandbox_is_exhausted(sandbox)) {
        mr_error err;
        describe_exhaustion(sandbox, &err);
        mr_raise(lua, &err);
    }
}

/* A job's first reading starts its clock. At each later one, the round pays for the time that the
 * instructions counted since do not account for. */
static void read_clock(mr_sandbox *sandbox)
{
    mr_stopwatch *watch = &sandbox->stopwatch;
    double now = mr_cpu_seconds();
    double paid_until = watch->paid_until == 0 ? now + FREE_SECONDS : watch->paid_until;
    double unpaid =
        (now - paid_until) / SLOW_INSTRUCTION_SECONDS - (double)(sandbox->spent - watch->spent);
    if (unpaid > 0)
        sandbox->round.spent += (uint64_t)unpaid;
    *watch = (mr_stopwatch){.paid_until = MR_MAX(paid_until, now), .spent = sandbox->spent};
}

static uint64_t free_instructions(const mr_sandbox *sandbox)
{
    return MR_MIN(sandbox->budget, MR_FREE_INSTRUCTIONS);
}

static void count_instructions(lua_State *lua, lua_Debug *event)
{
    (void)event;
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    sandbox->unbilled += (uint64_t)sandbox->step;
    if (sandbox->unbilled >= free_instructions(sandbox)) {
        sandbox->spent += sandbox->unbilled;
        sandbox->unbilled = 0;
    }
    read_clock(sandbox);
    if (sandbox->spent >= sandbox->budget)
        raise_overrun(lua, "raise that limit, unless this is an endless loop");
    mr_sandbox_check_time(sandbox);
    raise_if_exhausted(lua);
}

static void measure_work(lua_State *lua, lua_Debug *event)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    if (event->event != LUA_HOOKCOUNT) {
        sandbox->work += MR_WORK_CALL;
        return;
    }
    sandbox->work += (uint64_t)MEASURING_STEP * MR_WORK_INSTRUCTION;
    sandbox->measured += MEASURING_STEP;
    if (sandbox->measured >= sandbox->step) {
        sandbox->measured -= sandbox->step;
        count_instructions(lua, event);
    }
}

static void set_step(mr_sandbox *sandbox, int step)
{
    sandbox->step = step;
    sandbox->measured = 0;
    if (sandbox->is_measuring && step >= MEASURING_STEP)
        lua_sethook(sandbox->lua, measure_work, LUA_MASKCOUNT | LUA_MASKCALL, MEASURING_STEP);
    else
        lua_sethook(sandbox->lua, count_instructions, step ? LUA_MASKCOUNT : 0, step);
}

static int fitting_step(const mr_sandbox *sandbox)
{
    uint64_t step = free_instructions(sandbox);
    if (sandbox->long_string_bytes)
        step = MR_MIN(step, BYTES_SCANNED_PER_STEP / sandbox->long_string_bytes + 1);
    return (int)step;
}

/* An allocator may not raise an error, but it may have the hook run at once. */
static void stop_if_due(mr_sandbox *sandbox)
{
    if (sandbox->step && (sandbox->spent >= sandbox->budget || mr_sandbox_is_spent(sandbox)))
        lua_sethook(sandbox->lua, count_instructions, LUA_MASKCOUNT, 1);
}

/* Reads the clock only before the next piece of work after a large one, so that a single long sort
 * in a hook is charged by its count alone. */
static void note_work(mr_sandbox *sandbox, double instructions)
{
    if (sandbox->stopwatch.unseen_work >= MR_FREE_INSTRUCTIONS) {
        read_clock(sandbox);
        stop_if_due(sandbox);
    }
    sandbox->stopwatch.unseen_work += instructions;
}

/* A few jobs' hostile text must not drain the pass, so rejected work is not charged. The time to
 * reject it is, or a policy that is rejected for every job would never be stopped. */
static void reject_work(lua_State *lua)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    sandbox->round.timed_until = sandbox->round.jobs + JOBS_TIMED_AFTER_A_COSTLY_ONE;
    if (sandbox->stopwatch.paid_until > 0)
        sandbox->stopwatch = (mr_stopwatch){
            .paid_until = sandbox->stopwatch.paid_until - FREE_SECONDS, .spent = sandbox->spent};
    sandbox->round.spent += REJECTION_INSTRUCTIONS;
    raise_overrun(lua, "this call of a library function would take too long");
}

void mr_charge_time_only(lua_State *lua, double instructions)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    if (sandbox->budget)
        note_work(sandbox, instructions);
}

void mr_charge(lua_State *lua, double instructions)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    if (sandbox->budget == 0 || instructions <= 0)
        return;
    if ((double)sandbox->spent + instructions > (double)sandbox->budget &&
        instructions < MR_FREE_INSTRUCTIONS)
        raise_overrun(lua, "raise that limit, unless this is an endless loop");
    if ((double)sandbox->spent + instructions > (double)sandbox->budget)
        reject_work(lua);
    note_work(sandbox, instructions);
    sandbox->spent += (uint64_t)instructions;
    sandbox->work += (uint64_t)instructions * MR_WORK_INSTRUCTION;
}

/* ---- Memory --------------------------------------------------------------------------------- */

/* `s = s .. "x"` is a few instructions however long s has grown, so large blocks are paid for. */
static void charge_for_block(mr_sandbox *sandbox, size_t size)
{
    uint64_t instructions = size / BYTES_PER_INSTRUCTION;
    note_work(sandbox, (double)instructions);
    sandbox->spent += instructions;
    if (fitting_step(sandbox) <= sandbox->step / 2)
        set_step(sandbox, fitting_step(sandbox));
    stop_if_due(sandbox);
}

/* Lua runs a full collection when an allocation fails. */
static void charge_for_collection(mr_sandbox *sandbox)
{
    sandbox->round.spent += sandbox->memory / BYTES_PER_INSTRUCTION;
    if (sandbox->budget) {
        read_clock(sandbox);
        stop_if_due(sandbox);
    }
}

/* Lua says what a block is for only when it first asks, so a long one has a further byte that says
 * whether it is a string. Strings are never resized. */
void *mr_metered_allocate(void *data, void *block, size_t old_size, size_t new_size)
{
    mr_sandbox *sandbox = data;
    bool is_string = !block && old_size == LUA_TSTRING;
    if (!block)
        old_size = 0;
    if (new_size == 0) {
        if (old_size >= LONG_STRING && ((bool *)block)[old_size])
            sandbox->long_string_bytes -= old_size;
        free(block);
        sandbox->memory -= old_size;
        return NULL;
    }
    if (new_size > old_size && new_size - old_size > sandbox->limits.memory - sandbox->memory) {
        charge_for_collection(sandbox);
        return NULL;
    }
    bool *resized = realloc(block, new_size + (new_size >= LONG_STRING));
    if (!resized)
        return NULL;
    sandbox->memory += new_size - old_size;
    sandbox->work += MR_WORK_ALLOCATION + new_size / MR_WORK_BYTES_PER_UNIT;
    if (new_size >= LONG_STRING) {
        resized[new_size] = is_string;
        sandbox->long_string_bytes += is_string ? new_size : 0;
    }
    if (new_size > old_size + SMALL_BLOCK && sandbox->budget)
        charge_for_block(sandbox, new_size - old_size);
    return resized;
}

/* Lua lets garbage grow as large as what is in use, so only a collection can prove a leak. */
static void check_retained_memory(mr_sandbox *sandbox)
{
    mr_round *round = &sandbox->round;
    uint64_t allowed = round->memory + MR_MAX(sandbox->limits.memory / 4, (size_t)RETAINED_MIN) +
                       round->jobs * FREE_BYTES_PER_JOB;
    if (sandbox->memory <= allowed + round->memory + round->garbage_allowed)
        return;
    lua_gc(sandbox->lua, LUA_GCCOLLECT);
    round->garbage_allowed = sandbox->memory;
    if (sandbox->memory > allowed)
        round->retained = sandbox->memory - round->memory;
}

/* ---- Calls ---------------------------------------------------------------------------------- */

static void reset_stopwatch(mr_sandbox *sandbox, bool is_timed)
{
    sandbox->unbilled = 0;
    sandbox->stopwatch = (mr_stopwatch){0};
    if (is_timed || sandbox->long_string_bytes)
        read_clock(sandbox);
}

static void start_meter(mr_sandbox *sandbox, uint64_t budget, bool is_counted, bool is_timed)
{
    sandbox->budget = budget;
    sandbox->spent = 0;
    if (is_counted || sandbox->step)
        set_step(sandbox, is_counted ? fitting_step(sandbox) : 0);
    reset_stopwatch(sandbox, is_timed);
}

void mr_grant_free_instructions(lua_State *lua)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    if (sandbox->stopwatch.paid_until > 0) {
        read_clock(sandbox);
        raise_if_exhausted(lua);
    }
    reset_stopwatch(sandbox, false);
    if (sandbox->spent < sandbox->budget)
        set_step(sandbox, fitting_step(sandbox));
}

void mr_call_hook(lua_State *lua, int argument_count, int result_count)
{
    mr_sandbox *sandbox = mr_sandbox_of(lua);
    sandbox->is_in_hook = true;
    start_meter(sandbox, sandbox->limits.pass_instructions, true, false);
    lua_call(lua, argument_count, result_count);
    sandbox->budget = 0;
}

int mr_sandbox_call_for_job(mr_sandbox *sandbox, int argument_count, int result_count, int handler,
                            mr_metering metering)
{
    mr_round *round = &sandbox->round;
    uint64_t spent_before = round->spent, job = round->jobs++;
    sandbox->is_in_hook = false;
    sandbox->is_measuring = metering == MR_MEASURED;
    start_meter(sandbox, sandbox->limits.job_instructions, metering != MR_UNCOUNTED,
                job % JOBS_PER_SAMPLE == 1 || job < round->timed_until);
    int status = lua_pcall(sandbox->lua, argument_count, result_count, handler);
    sandbox->is_measuring = false;
    if (sandbox->spent >= free_instructions(sandbox))
        round->spent += sandbox->spent;
    if (sandbox->stopwatch.paid_until > 0)
        read_clock(sandbox);
    if (round->spent > spent_before)
        round->timed_until = job + JOBS_TIMED_AFTER_A_COSTLY_ONE;
    sandbox->budget = 0;
    if (sandbox->memory > RETAINED_MIN)
        check_retained_memory(sandbox);
    return status;
}
