/* Slurm's whole queue order, for an engine that tracks a Slurm cluster. Before tier and priority,
 * Slurm asks which of two jobs is expedited, which may preempt the other, and which has a
 * reservation. Any other engine orders by tier and priority alone.
 *
 * Preemption relates only some pairs of jobs, so it is no sort key. The rows are sorted without it,
 * and each then waits until every row that may preempt it has its place. Whenever some order
 * satisfies all of Slurm's comparisons, this finds it. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/jobs/rows.h"
#include "engine/order/submit_order.h"
#include "util/comma_list.h"

typedef struct mr_slurm_order mr_slurm_order;

/* A group is what preempts or is preempted: a QOS, or a partition. */
typedef enum { MR_PREEMPT_BY_QOS, MR_PREEMPT_BY_PARTITION } mr_preempt_by;

mr_slurm_order *mr_slurm_order_new(mr_preempt_by by, mr_error *err);
/* Accepts NULL. */
void mr_slurm_order_free(mr_slurm_order *slurm);
/* Records the tier that a partition has in Slurm, which the engine's rules may override. */
int mr_slurm_order_add_tier(mr_slurm_order *slurm, const char *partition, uint32_t tier,
                            mr_error *err);
/* Lets one group preempt another. A partition also needs the higher tier to do so. */
int mr_slurm_order_allow(mr_slurm_order *slurm, mr_item preemptor, mr_item victim, mr_error *err);

/* ---- Comparing two rows ---- */

/* What Slurm compares before priority. */
typedef struct {
    bool is_expedited;
    bool has_reservation;
    uint32_t group; /* 0 if it takes no part in preemption. */
    uint32_t tier;
} mr_standing;

/* In the order in which Slurm applies them. */
typedef enum {
    MR_RULE_EXPEDITED,
    MR_RULE_PREEMPTION,
    MR_RULE_RESERVATION,
    MR_RULE_TIER,
    MR_RULE_NONE,
} mr_order_rule;

/* The columns of an engine or of a queue snapshot. */
typedef struct {
    const mr_jobs *jobs;
    const mr_rows *rows;
    const uint32_t *tier; /* By partition; NULL for Slurm's own. */
} mr_standing_inputs;

/* Whether any rule but the tier can apply to these jobs. `slurm` may be NULL. */
bool mr_slurm_order_matters(const mr_slurm_order *slurm, const mr_jobs *jobs);
mr_standing mr_standing_of(const mr_slurm_order *slurm, const mr_standing_inputs *inputs,
                           uint32_t row);
/* Returns the first rule that tells two rows apart, and sets whether it favours `a`. */
mr_order_rule mr_deciding_rule(const mr_slurm_order *slurm, mr_standing a, mr_standing b,
                               bool *a_leads);

/* ---- Sorting ---- */

typedef struct {
    mr_standing_inputs inputs;
    const uint32_t *priority; /* By row. */
    mr_submit_order *fifo;
    const mr_sorter *sorter;
    uint32_t *scratch; /* A cell for each row. */
} mr_slurm_sort;

/* Writes the ready rows to `sorted`, and returns their number. O(rows) for each group. */
uint32_t mr_sort_as_slurm(mr_slurm_order *slurm, const mr_slurm_sort *sort, uint32_t *sorted);
