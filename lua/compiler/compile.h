/* The compiler's entry points. It turns a policy's `score` function into a vector kernel; see
 * docs/internals/compiler.md. The names inside the compiler begin with mr_lc_, for "Lua compiler".
 *
 * The interpreter defines the result: a row whose result could differ is left MR_UNDECIDED. No
 * function here raises a Lua error unless its comment says so, and all preserve the Lua stack. */
#pragma once

#include "engine/kernel/kernel.h"
#include "engine/site_factors/scorer.h"
#include "util/buffer.h"

#include <lua.h>

/* The fields of `ctx`, as X(constant, name). All are integers within MR_AMOUNT_MAX of 0. */
#define MR_CTX_FIELDS(X)                                                                           \
    X(NOW, now)                                                                                    \
    X(HOUR, hour)                                                                                  \
    X(WEEKDAY, weekday)                                                                            \
    X(DAY, day)                                                                                    \
    X(MONTH, month)                                                                                \
    X(YEAR, year)                                                                                  \
    X(CLUSTER_NODES, cluster_nodes)                                                                \
    X(CLUSTER_CPUS, cluster_cpus)                                                                  \
    X(READY, ready)                                                                                \
    X(RUNNING_CPUS, running_cpus)                                                                  \
    X(CLUSTER_GPUS, cluster_gpus)                                                                  \
    X(RUNNING_GPUS, running_gpus)

#define MR_CTX_CONSTANT(constant, name) MR_CTX_##constant,
typedef enum { MR_CTX_FIELDS(MR_CTX_CONSTANT) MR_CTX_COUNT } mr_ctx_field;
extern const char *const mr_ctx_names[]; /* By mr_ctx_field, then NULL. */

/* Returns how many fields of `ctx` a policy has. The last ones are only for those that ask. */
static inline size_t mr_ctx_count(mr_needs needs)
{
    return mr_has_need(needs, MR_NEED_MACHINE) ? MR_CTX_COUNT : MR_CTX_CLUSTER_GPUS;
}

typedef struct mr_compiled mr_compiled;

/* The compiler reads tables as constants and ignores their metatables, so `job` and `ctx`, which a
 * hook could keep and which change without an update, must be userdata. */
typedef struct {
    lua_State *lua;
    int score;      /* A registry reference to the function. */
    int params;     /* A registry reference to `p`. */
    mr_jobs *jobs;  /* Gets a column for each name read under job.extra. Not kept. */
    bool has_peers; /* Whether the policy declares `peers`. */
    mr_needs needs; /* What else it declares. */
    mr_isa isa;     /* The widest instruction set that the kernel may use. */
    int64_t budget; /* Instructions per job. A score that might need more is rejected. */
    /* Takes the keys of tables in sorted order, so that the listing is the same in every run. Such
     * a kernel is not to be run, since `next` has another order. */
    bool sorts_keys;
    uint64_t *work; /* All that the compiler and the kernel do is added here (sandbox/work.h). */
    /* Like lua_pcall with no message handler, but metered. It is called from within a protected
     * call of the compiler's own, and only on the sandbox's library functions. */
    int (*call)(void *host, int argument_count, int result_count);
    bool (*is_spent)(const void *host); /* Whether the budget for such calls is used up. */
    void *host;
} mr_compile_request;

typedef struct {
    char file[128]; /* The chunk's name, less its leading '@' or '='. Empty if unknown. */
    int line;       /* 0 if unknown. */
    char reason[192];
} mr_lc_diagnostic;

#define MR_LC_NO_MEMORY "there was no memory to compile it"

/* Records the name of each library function in the sandbox's globals, which are at `index`. Call it
 * once, before any of the policy has run. Raises if memory runs out. */
void mr_compiler_register_library(lua_State *lua, int index);

/* Call after `update`. Returns NULL only if there is no memory at all. A rejected policy has a
 * result too, so that mr_compiled_is_current can say when another try is worthwhile. */
mr_compiled *mr_compile(const mr_compile_request *request);
void mr_compiled_free(mr_compiled *compiled); /* Before lua_close. Accepts NULL. */

/* Returns why the policy must be interpreted, or NULL if it is native. */
const mr_lc_diagnostic *mr_compiled_rejection(const mr_compiled *compiled);

/* Returns the first read of a field that does not exist, on any path; or NULL. */
const mr_lc_diagnostic *mr_compiled_misspelling(const mr_compiled *compiled);

/* Call before the next run whenever a hook has run or a parameter has changed. It invalidates the
 * lookups that read the policy's state. Returns false if the policy must be compiled again. */
bool mr_compiled_is_current(mr_compiled *compiled);

/* Whether `score` sets anything that outlives the call. The kernel then relies on the interpreter
 * to run all undecided rows, in order. */
bool mr_compiled_has_effects(const mr_compiled *compiled);
/* Whether the kernel assumes a value, such as a default, that `score` has not set yet. While it
 * does, any interpreted job may change the policy's state as a hook does. */
bool mr_compiled_awaits_interpreter(const mr_compiled *compiled);

/* What a native policy's kernel is expected to take, at the prices of sandbox/work.h. */
typedef struct {
    double shortest_run; /* For a run of one row. */
    double row;          /* For each row of a long run, if its lookups have their entries. */
    double misses;       /* More for a row for which none has. */
    double all_entries;  /* For all entries that the jobs can need; infinite if that is unknown. */
    bool repeats_a_row;  /* Whether each run may leave a row to the interpreter for its effects. */
    double longest_path; /* The most instructions that Lua would run for a job that it decides. */
    bool is_fixed;       /* Whether it decides every row, at a cost that the jobs cannot change. */
} mr_compiled_costs;

mr_compiled_costs mr_compiled_estimate(const mr_compiled *compiled, const mr_jobs *jobs);

/* Whether the kernel reads that field. The caller need not compute the others. */
bool mr_compiled_reads_ctx(const mr_compiled *compiled, mr_ctx_field field);
bool mr_compiled_reads_id(const mr_compiled *compiled);

/* As score_batch of mr_scorer_ops, for a native policy. `view->jobs` is the request's `jobs`. */
bool mr_compiled_run(mr_compiled *compiled, const mr_view *view, const mr_batch *batch,
                     const mr_scale *scale, const int64_t ctx[MR_CTX_COUNT], int32_t *points);

/* As score_in_place of mr_scorer_ops. It counts no work. */
bool mr_compiled_run_in_place(mr_compiled *compiled, const mr_view *view, const mr_batch *batch,
                              const mr_scale *scale, const int64_t ctx[MR_CTX_COUNT],
                              int32_t *points);

/* Writes the kernel of a native policy as text, one line for each step. */
void mr_compiled_listing(const mr_compiled *compiled, mr_buffer *out);
