/* Keeps a policy's kernel up to date, and runs it on the jobs for which it is the faster way. */
#pragma once

#include "lua/kernel_credit.h"

#define MR_SAMPLED_JOBS_MAX 8

typedef enum {
    MR_KERNEL_CURRENT,
    MR_KERNEL_UNCHECKED, /* Lua has run since its dependencies were checked. */
    MR_KERNEL_OUTDATED,
} mr_kernel_state;

typedef struct {
    mr_compiled *compiled; /* NULL before the first update. */
    mr_kernel_state state;
    uint64_t checked_calls; /* The calls of `score` before its dependencies were last checked. */
    bool reads_calendar;
    bool always_wins;        /* Nothing can outdate it, and it needs no credit. */
    uint64_t costliest_call; /* The most instructions that a call for the compiler has taken. */
    mr_compiled_costs first_costs; /* As estimated before the kernel had run. */
    unsigned compilations;
    double compile_work; /* What the last compilation took. */
    double check_work;   /* What the last check of its dependencies took. */

    mr_kernel_credit credit;
    uint64_t credited_calls; /* The calls of `score` that the credit has had. */
    uint32_t probe;          /* Varies the rows of a run that are looked at. */
    /* The slots that the last batch left to the interpreter so that it is measured on them. */
    uint32_t sampled[MR_SAMPLED_JOBS_MAX];
    size_t sampled_count;
} mr_native;

struct mr_policy;

/* Begins a pass, after `update`. The first call compiles the policy, and sets its mode. */
void mr_native_begin_pass(struct mr_policy *policy, mr_jobs *jobs, const mr_view *view);
/* Begins a round of scoring that is not a pass. */
void mr_native_begin_round(struct mr_policy *policy);

/* As score_batch of mr_scorer_ops. */
bool mr_native_score(struct mr_policy *policy, const mr_view *view, const mr_batch *batch,
                     const mr_scale *scale, int32_t *points);
/* As score_in_place of mr_scorer_ops. */
bool mr_native_score_in_place(struct mr_policy *policy, const mr_view *view, const mr_batch *batch,
                              const mr_scale *scale, int32_t *points);
/* Whether the interpreter's work on this slot should go to mr_credit_add_sample. Once for each. */
bool mr_native_take_sampled(mr_native *native, uint32_t slot);
