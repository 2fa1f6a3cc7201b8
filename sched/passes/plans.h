/* The plans of one backfill cycle. A plan holds whole nodes for a job, from its expected start to
 * the end of its time limit. Plans with the same times are kept as one. A zeroed list is empty. */
#pragma once

#include "sched/nodes/node_set.h"

typedef struct {
    mr_time start;
    mr_time end;
    size_t offset; /* Of its set of nodes, in the list's `words`. */
    /* The set's other words are empty. */
    uint32_t first_word;
    uint32_t end_word;
} mr_node_plan;

typedef struct {
    mr_node_plan *items; /* By end. */
    size_t count;
    size_t capacity;
    uint64_t *words;
    size_t word_capacity;
    size_t boundaries; /* The distinct times at which plans start or end. */
} mr_plans;

void mr_plans_reset(mr_plans *plans);
void mr_plans_clear(mr_plans *plans);
int mr_plans_add(mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes, mr_error *err);

/* Removes the nodes that are planned at any time from `start` up to and including `end`. */
void mr_withdraw_planned(const mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes);
/* Returns the first time after `time` at which a plan frees one of the nodes, or MR_NEVER. */
mr_time mr_next_plan_end(const mr_plans *plans, mr_time time, mr_node_set nodes);
/* Whether a plan holds one of the nodes at any time from `start` until before `end`. */
bool mr_clashes_with_plan(const mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes);
