/* Writes in plain words why a job stands where it does, or why one is ahead of another. It needs no
 * engine. The sentences hold job text as it is, for the caller to escape. */
#pragma once

#include "engine/order/slurm_order.h"
#include "explain/priority_terms.h"
#include "explain/queue_tree.h"
#include "sched/cause.h"

/* ---- One job ------------------------------------------------------------------------------- */

#define MR_JOBS_AHEAD_MAX 63

/* An even sample of the rows ahead of a job in its partition. A zeroed one is empty. */
typedef struct {
    double points[MR_TERMS_MAX][MR_JOBS_AHEAD_MAX];
    size_t count; /* Jobs with a fixed priority are left out: their factors say nothing. */
    uint32_t highest_priority;
} mr_jobs_ahead;

void mr_add_job_ahead(mr_jobs_ahead *ahead, const mr_explanation *why);

/* How the rules that Slurm applies before priority bear on one ready row. */
typedef struct {
    mr_standing standing;
    size_t ahead[MR_RULE_NONE];  /* By rule: the rows that it puts ahead of this one. */
    size_t behind[MR_RULE_NONE]; /* And those that it puts behind. */
    bool is_contradicted;        /* Some row is on the other side than Slurm's comparison says. */
} mr_rule_effects;

/* One row of a job, and the queue around it. */
typedef struct {
    mr_row row;
    const mr_explanation *why;
    size_t ready_rows; /* In the whole queue. */
    size_t partition_ready_rows;
    size_t higher_tier_rows;     /* Ready, in partitions of a higher tier. */
    size_t reserved_rows;        /* Ready, in its partition, with a reservation. */
    const mr_slurm_order *slurm; /* NULL if only tiers and priorities count. */
    mr_rule_effects rules;       /* Zeroed without `slurm`. */
    const mr_rules *tree;        /* The rules, if they have a queue tree; else NULL. */
    const char *queue;           /* The job's, even if `why` hides it. */
    bool trails_by_queue;        /* Most of the rows ahead of it are there because of the tree. */
    mr_jobs_ahead ahead;
    mr_cause_code cause; /* MR_CAUSE_NONE without a forecast. */
} mr_job_context;

/* Returns the job's queue, or NULL if the reader may not see it. */
static inline const char *mr_visible_queue(const mr_job_context *context)
{
    return context->why->job->queue == context->queue ? context->queue : NULL;
}

/* Whether Slurm has another priority or rank for the row. */
static inline bool mr_differs_from_slurm(const mr_row *row, const mr_explanation *why)
{
    return why->scheduler_rank &&
           (why->scheduler_priority != row->priority || why->scheduler_rank != row->rank);
}

/* Returns the "nd" of 22nd. */
const char *mr_ordinal_suffix(size_t number);
/* Writes where the row stands, as in "9th of 40 in the queue and 2nd of 7 in partition gpu". */
void mr_put_position(mr_buffer *out, const mr_job_context *context);
/* Writes the row's position in a sentence, and what holds it back. */
void mr_put_summary(mr_buffer *out, const mr_job_context *context);

/* ---- Two jobs ------------------------------------------------------------------------------ */

/* What settles the order of two rows: the first of these in which they differ. */
typedef enum {
    MR_DECIDED_BY_STATE,
    MR_DECIDED_BY_EXPEDITED, /* This and the next three are in the order of mr_order_rule. */
    MR_DECIDED_BY_PREEMPTION,
    MR_DECIDED_BY_RESERVATION,
    MR_DECIDED_BY_TIER,
    MR_DECIDED_BY_QUEUE,
    MR_DECIDED_BY_PRIORITY,
    MR_DECIDED_BY_SUBMIT,
    MR_DECIDED_BY_ID
} mr_decider;

typedef struct {
    const mr_explanation *ahead; /* If neither job is ready, these two are in the order given. */
    const mr_explanation *behind;
    mr_decider decider;
    bool is_indirect; /* `behind` waits for other jobs that may preempt it, and `ahead` need not. */
    mr_time horizon;  /* How far ahead a forecast has looked; 0 if none has. */
    mr_time overtakes_at;   /* When `behind` goes first, or MR_NEVER if not within the horizon. */
    mr_time regains_at;     /* When `ahead` then goes first again, or MR_NEVER likewise. */
    mr_queue_side sides[2]; /* Of `ahead` and `behind`, if the queue decides. */
} mr_comparison;

/* Whether a change in the two jobs' priorities can change their order. */
static inline bool mr_priorities_matter(const mr_comparison *comparison)
{
    if (comparison->decider == MR_DECIDED_BY_QUEUE)
        return !comparison->sides[0].fence_length || !comparison->sides[1].fence_length;
    return comparison->decider > MR_DECIDED_BY_QUEUE;
}

/* Fills in all but the overtaking time, for which see explain/overtake_time.h. */
mr_comparison mr_compare_rows(const mr_explanation *a, const mr_explanation *b);
/* mr_compare_rows, with a queue tree, or the rules that Slurm applies first, if there are any. */
mr_comparison mr_compare_contexts(const mr_job_context *a, const mr_job_context *b);
/* Returns the decider's name in lower case, such as "tier". */
const char *mr_decider_name(mr_decider decider);
/* Writes why `ahead` is ahead. */
void mr_put_lead(mr_buffer *out, const mr_comparison *comparison);
/* Writes when `behind` overtakes it. */
void mr_put_outlook(mr_buffer *out, const mr_comparison *comparison);
