/* A Lua state that can reach nothing outside itself, with limits on instructions, time and memory.
 *
 * Throughout lua/, a function that takes a lua_State may raise a Lua error, so it may be called
 * only under mr_sandbox_run. The sandbox has no pcall: an error always reaches the host. */
#pragma once

#include "lua/policy.h"
#include "lua/sandbox/work.h"

#include <lauxlib.h>
#include <lua.h>

/* What each job may spend without drawing on the budget of the pass. This is why a pass over any
 * number of ordinary jobs never runs out, while a few runaway ones end it. */
#define MR_FREE_INSTRUCTIONS 10000

/* What a round has spent. A round is a pass, or the scoring of new jobs between passes. */
typedef struct {
    uint64_t spent;
    uint64_t spent_by_compiler;
    uint64_t jobs;
    uint64_t timed_until; /* Every job before this one is timed. */
    size_t memory;        /* When the round began. */
    size_t garbage_allowed;
    size_t retained; /* The memory that its jobs have kept, once that is too much; else 0. */
} mr_round;

/* The CPU time of one job. */
typedef struct {
    double paid_until;  /* On the thread's clock; 0 if that has not been read for this job. */
    uint64_t spent;     /* At the last reading. */
    double unseen_work; /* Instructions' worth that C has done since. */
} mr_stopwatch;

typedef struct {
    lua_State *lua;
    mr_policy_limits limits;
    bool sorts_keys; /* Its `pairs` has the order of sorted_keys.h. */
    size_t memory;
    size_t long_string_bytes;

    uint64_t budget; /* Of the call that is running; 0 between calls. */
    bool is_in_hook; /* The budget is that of a hook, not that of one job. */
    uint64_t spent;
    uint64_t unbilled; /* Instructions seen, which are added to `spent` once they are not free. */
    int step;          /* Instructions between two runs of the hook; 0 if there is no hook. */
    bool is_measuring; /* The call is MR_MEASURED. */
    int measured;      /* Its instructions since the budget last heard of them. */
    uint64_t work;     /* All that has been counted so far, at the prices of work.h. */
    mr_stopwatch stopwatch;
    mr_round round;
    double round_ends; /* On the monotonic clock; 0 if never. */
    bool is_late;

    const char *label; /* With `line`, the place of a failure that has no better one. */
    int line;
    const char *directory; /* For `require`; NULL if there is none. */
    const mr_file_reader *files;
    uint64_t hash; /* Of all the source text loaded. */

    const char *name;
    mr_log log;
    void *log_data;
    double print_window_ends;
    int printed;
} mr_sandbox;

/* `sandbox` is zeroed but for its limits, names and log, and must not move afterwards. */
int mr_sandbox_open(mr_sandbox *sandbox, mr_error *err);
void mr_sandbox_close(mr_sandbox *sandbox);

static inline mr_sandbox *mr_sandbox_of(lua_State *lua)
{
    return *(mr_sandbox **)lua_getextraspace(lua);
}

/* Calls `body`, protected and unmetered, with `data` as its one argument, a light userdata. */
int mr_sandbox_run(mr_sandbox *sandbox, lua_CFunction body, void *data, mr_error *err);
/* Like lua_call, for code of the policy's that is not about one job: its file, or a hook. */
void mr_call_hook(lua_State *lua, int argument_count, int result_count);

typedef enum {
    MR_UNCOUNTED, /* For code that is sure to end within the budget. */
    MR_COUNTED,   /* Its instructions count against the budget. */
    MR_MEASURED,  /* They and its calls are also added to `work`, which is several times slower. */
} mr_metering;

/* Like lua_pcall, with the budget of one job. */
int mr_sandbox_call_for_job(mr_sandbox *sandbox, int argument_count, int result_count, int handler,
                            mr_metering metering);
/* The stack index, outside any call, of the handler that gives an error its file and line. The
 * places above it are the caller's. */
#define MR_MESSAGE_HANDLER 1
/* Pops the error of a call that returned `status` into `err`. Returns -1. */
int mr_sandbox_fail(mr_sandbox *sandbox, int status, mr_error *err);

/* Starts the budget and the clock of a pass, or of another round of scoring. */
void mr_sandbox_begin_round(mr_sandbox *sandbox);
/* Resets the round's budget, but not its clock. */
void mr_sandbox_renew_budget(mr_sandbox *sandbox);
/* Looks at the clock, which mr_sandbox_is_exhausted does not. */
void mr_sandbox_check_time(mr_sandbox *sandbox);
/* Sets `err` to why the round is over. Returns -1. */
int mr_sandbox_fail_exhausted(const mr_sandbox *sandbox, mr_error *err);

static inline bool mr_sandbox_is_spent(const mr_sandbox *sandbox)
{
    return sandbox->round.spent > sandbox->limits.pass_instructions || sandbox->round.retained;
}

static inline bool mr_sandbox_is_exhausted(const mr_sandbox *sandbox)
{
    return mr_sandbox_is_spent(sandbox) || sandbox->is_late;
}

/* Charges for work that C is about to do, which the hook cannot count. Raises if over budget. */
void mr_charge(lua_State *lua, double instructions);
/* Charges only the measured time, for work whose bound is `instructions` but is likely far less. */
void mr_charge_time_only(lua_State *lua, double instructions);
/* Lets the next MR_FREE_INSTRUCTIONS of a hook go uncounted. */
void mr_grant_free_instructions(lua_State *lua);

/* Pushes the function that `text` compiles to. Messages call it `label`. */
void mr_load_source(lua_State *lua, const char *label, const char *text);
/* Raises the error's text. */
int mr_raise(lua_State *lua, const mr_error *err);
