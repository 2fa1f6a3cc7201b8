/* The layout of mr_engine and its internal calls, for the files that implement the public ones. */
#pragma once

#include "engine/jobs/change_log.h"
#include "engine/multifactor/inputs.h"
#include "engine/multifactor/warnings.h"
#include "engine/order/pending_set.h"

#include <moonrank/engine.h>

enum {
    MR_FLAG_UNSCORED = 1 << 0,     /* The slot is in `unscored`. */
    MR_FLAG_UNORDERED = 1 << 1,    /* The slot is in `unordered`. */
    MR_FLAG_WAS_BLOCKED = 1 << 2,  /* The job was blocked before it was held. */
    MR_FLAG_SCORED_ALONE = 1 << 3, /* It was scored after the last pass, at `scored_at`. */
    MR_FLAGS_OF_SLOT = MR_FLAG_UNSCORED | MR_FLAG_UNORDERED, /* These outlive the slot's job. */
};

typedef struct {
    enum { MR_WALK_OVER, MR_WALK_READY, MR_WALK_OTHERS } phase;
    uint32_t partition; /* MR_NONE: all. */
    mr_by by;
    uint32_t subqueue;
    uint32_t position;   /* Of the last row returned from that subqueue, or MR_NONE. */
    uint64_t rebuilds;   /* The value of `order.rebuilds` when the walk began. */
    uint32_t rows_given; /* How many rows of the job at `fifo.bookmark` were returned. */
    size_t rank;
    uint32_t *partition_ranks;
    size_t partition_capacity;
    /* Under a queue tree, or in Slurm's order, the ready rows are listed when the walk begins, in
     * `tree_rows` or `order.slurm_run`. `position` then indexes that list. */
    bool is_listed;
    uint32_t listed_count;
    uint32_t *tree_rows;
} mr_walker;

/* A start that mr_take_fitting has made, with what it takes to undo it. */
typedef struct {
    uint32_t row;
    uint32_t array;  /* The slot of the array that the job was a task of, or MR_NONE. */
    uint32_t chosen; /* The row that was found, which for a task is that of its array. */
    double old_start;
    mr_row described;
} mr_taken;

/* Storage for the results that the public calls return by pointer. */
typedef struct {
    mr_row row;
    mr_taken *taken; /* By the last mr_take_fitting. */
    size_t taken_capacity;
    mr_job_copy job;
    mr_factor_status factor;
    mr_usage usage;
    mr_explained explained;
    mr_error site_errors[MR_FACTORS_MAX];
} mr_returned;

/* A job in fresh slots, which nothing refers to yet. It must be committed or discarded. */
typedef struct {
    uint32_t slot;
    uint32_t replaced; /* The slot of the job that has the same id, or MR_NONE. */
    mr_state state;
    mr_id id;
} mr_staged_job;

struct mr_engine {
    mr_rules *rules;
    const mr_settings *settings; /* This and the next two belong to the rules. */
    mr_shares *shares;
    mr_factors *factors;
    bool charges; /* There are accounts to charge running jobs to. */

    mr_rows rows;
    mr_submit_order fifo;
    mr_order order;
    struct mr_take_index *take_index;       /* NULL unless it is needed: see take_index.h. */
    struct mr_bypass_counts *bypass_counts; /* Likewise: see bypass_counts.h. */
    bool has_queue_tree;
    mr_partitions partitions;
    mr_counters counters;
    mr_reported reported;
    mr_change_log changes;

    uint8_t *flags; /* By slot, like the next. */
    union {
        mr_time scored_at;  /* Of a pending job. */
        double charge_rate; /* Of a running one. */
    } * notes;

    /* Jobs that arrive or change in one second are scored together, when the second is over or
     * somebody asks. That gives the same results as scoring each at once, but in vectors; and a
     * pass that comes first saves the work altogether. */
    uint32_t *unscored;
    uint32_t unscored_count;
    mr_time now;
    /* Scored jobs likewise join the order only when the order is next queried. */
    uint32_t *unordered;
    uint32_t unordered_count;

    bool updated;          /* Fair share and the factors have had their first update. */
    bool has_scored_alone; /* Some job was scored after the last pass. */
    mr_time last_pass;
    double (*cpu_clock)(void);
    mr_warnings warnings;
    mr_walker walker;
    mr_jobs jobs;
    mr_returned returned;
    mr_staged_job checkpoint; /* See mr_checkpoint_job. */
    /* The tables that mr_engine_drop_unused_names last replaced. The job that it made way for may
     * have borrowed its strings from them. */
    mr_symbols replaced_names[4];
};

int mr_reject_too_many_jobs(mr_error *err);
int mr_reject_repeated_id(const char *id, mr_error *err);
/* Reserves `count` more slots. */
int mr_engine_reserve(mr_engine *engine, uint32_t count, mr_error *err);
/* Reserves a subqueue for every partition and application that has a symbol. */
int mr_engine_reserve_subqueues(mr_engine *engine, mr_error *err);
/* Frees the interned strings that no job uses any more. */
void mr_engine_collect_garbage(mr_engine *engine);
/* Forgets the names of extras and partitions that no job has, so that they count against no limit.
 * No job but the checkpoint may be staged. O(jobs). */
int mr_engine_drop_unused_names(mr_engine *engine, mr_error *err);
void mr_engine_use_rules(mr_engine *engine, mr_rules *rules);

/* Writes the job to fresh slots, with no state or id. On failure: MR_NONE. */
uint32_t mr_engine_stage(mr_engine *engine, const mr_job *job, mr_rule_indices *indices,
                         mr_error *err);

/* Does all of a submission or a change that can fail. The job must be valid. */
int mr_engine_prepare(mr_engine *engine, const mr_job *job, bool replace, mr_staged_job *staged,
                      mr_error *err);
void mr_engine_commit(mr_engine *engine, const mr_staged_job *staged);
void mr_engine_discard(mr_engine *engine, mr_staged_job *staged);

/* Returns the slot of a job, or MR_NONE on failure. */
uint32_t mr_engine_find(const mr_engine *engine, const char *id, mr_error *err);
/* Returns the job's row in `partition` or, for NULL, its best row. On failure: MR_NONE. */
uint32_t mr_engine_find_row(const mr_engine *engine, uint32_t slot, const char *partition,
                            mr_error *err);
/* Returns the rate at which the job in `slot` is charged for running in that row's partition. */
double mr_engine_charge_rate(const mr_engine *engine, uint32_t slot, uint32_t row);
/* Starts the job in that row's partition. The job must be ready. */
void mr_engine_start_row(mr_engine *engine, uint32_t row);

/* Returns the row that mr_best describes, or MR_NONE. */
uint32_t mr_engine_best_row(mr_engine *engine, const char *partition);
/* Describes a row as mr_best does. */
const mr_row *mr_engine_return_row(mr_engine *engine, uint32_t row);
/* Allocates for following Slurm with the jobs that are stored or staged. */
int mr_engine_reserve_reported(mr_engine *engine, mr_error *err);
/* Takes over the Slurm order of `model`, and forgets Slurm's numbers for every row. */
void mr_engine_follow_as(mr_engine *engine, mr_engine *model);
/* Copies Slurm's numbers for the rows of one job from its slot in `model`. */
void mr_engine_copy_reported(mr_engine *engine, uint32_t slot, const mr_engine *model,
                             uint32_t model_slot);
/* Fills `order.slurm_run`, and returns its length. The engine must follow Slurm. */
uint32_t mr_engine_sort_as_slurm(mr_engine *engine);

/* Writes all rows of a walk of the whole queue, which must have just begun, and ends it. Returns
 * their number, and counts the ready ones. */
uint32_t mr_engine_list_rows(mr_engine *engine, uint32_t *rows, uint32_t *ready);

mr_priority_inputs mr_engine_priority_inputs(const mr_engine *engine);
mr_view mr_engine_view(const mr_engine *engine, mr_time now);
/* The two halves of a pass. The first changes nothing but what the rules hold. */
void mr_engine_score_site(mr_engine *engine, mr_time now);
void mr_engine_finish_pass(mr_engine *engine, mr_time now);
void mr_engine_score_arrivals(mr_engine *engine);
void mr_engine_order_arrivals(mr_engine *engine);

/* Returns the ready rows of a walk that `is_listed`. */
static inline const uint32_t *mr_engine_listed_rows(const mr_engine *engine)
{
    return engine->has_queue_tree ? engine->walker.tree_rows : engine->order.slurm_run;
}

static inline mr_time mr_engine_scored_at(const mr_engine *engine, uint32_t slot)
{
    bool alone = engine->flags[slot] & MR_FLAG_SCORED_ALONE;
    return alone ? engine->notes[slot].scored_at : engine->last_pass;
}

/* Scores the jobs in `unscored`. Every call that reads a priority begins with this. */
static inline void mr_engine_catch_up(mr_engine *engine)
{
    if (engine->unscored_count)
        mr_engine_score_arrivals(engine);
}

/* Also inserts them into the order. Every call that reads the order begins with this. */
static inline void mr_engine_catch_up_order(mr_engine *engine)
{
    mr_engine_catch_up(engine);
    if (engine->unordered_count)
        mr_engine_order_arrivals(engine);
}

/* Advances the engine's clock. Every call that changes a job begins with this. */
static inline void mr_engine_set_time(mr_engine *engine, mr_time now)
{
    if (now != engine->now) {
        mr_engine_catch_up(engine);
        engine->now = now;
    }
}

/* Sets when the wait of a job in `state` began to count. */
static inline void mr_engine_set_accrual(mr_engine *engine, uint32_t slot, mr_state state)
{
    const double *const *numbers = engine->jobs.numbers;
    double from = __builtin_inf();
    if (state == MR_READY ||
        (mr_is_pending(state) && (engine->settings->flags & MR_ACCRUE_ALWAYS))) {
        from = numbers[MR_NUMBER_ELIGIBLE][slot];
        from = from < 0 ? numbers[MR_NUMBER_SUBMIT][slot] : from;
    }
    mr_jobs_set_number(&engine->jobs, MR_NUMBER_ACCRUES_FROM, slot, from);
}
