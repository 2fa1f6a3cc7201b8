/* The plans of one backfill cycle. A plan holds whole nodes for a job, from its expected start to
 * the end of its time limit. Plans with the same times are kept as one. A zeroed list is empty. */
#pragma once

#include "sched/state.h"

typedef struct {
    mr_time start;
    mr_time end;
    uint64_t *words; /* Of its set of nodes. */
    uint32_t any_node;
} mr_node_plan;

typedef struct {
    mr_node_plan *items; /* By end. Those past `count` keep their sets for later cycles. */
    size_t count;
    size_t capacity;
    size_t boundaries; /* The distinct times at which plans start or end. */
} mr_plans;

void mr_plans_reset(mr_plans *plans);
void mr_plans_clear(mr_plans *plans);
/* Returns false after a failure. */
bool mr_plans_add(mr_sched *s, mr_plans *plans, mr_time start, mr_time end, mr_allocation nodes);

/* The plans that end after some time. */
typedef struct {
    const mr_node_plan *first;
    const mr_node_plan *end;
} mr_later_plans;

/* The result is valid until a plan is added. */
mr_later_plans mr_plans_after(const mr_plans *plans, mr_time time);
/* Removes from s->usable the nodes of those plans that start by `time`. */
void mr_withdraw_planned(mr_sched *s, mr_later_plans plans, mr_time time);
/* Returns the first time at which one of the plans frees one of the nodes, or MR_NEVER. */
mr_time mr_next_plan_end(mr_later_plans plans, mr_node_set nodes);
/* Whether a plan that starts after `after` holds one of the nodes at any time from `start` until
 * before `end`. */
bool mr_clashes_with_plan(const mr_plans *plans, mr_time start, mr_time end, mr_time after,
                          mr_allocation nodes);
