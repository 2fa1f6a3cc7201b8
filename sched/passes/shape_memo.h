/* What one backfill cycle has learnt about jobs of one shape: the same resources, nodes and time
 * limit. Jobs come in bursts of one shape, and within a cycle nodes only get scarcer, so what was
 * impossible for one job stays so for the next. */
#pragma once

#include "sched/state.h"

#define MR_SHAPE_MEMOS 256

typedef struct {
    uint64_t cycle;
    const mr_sched_request *request; /* Any of that shape. */
    bool cannot_start_now;
    mr_time first_candidate; /* It fits at no candidate time before this. May be MR_NEVER. */
} mr_shape_memo;

/* Returns the memo for the request's shape, from a table of MR_SHAPE_MEMOS. It is blank if the
 * shape is new or has been forgotten, and always if the simulation takes no short cuts. */
mr_shape_memo *mr_shape_memo_of(const mr_sched *s, mr_shape_memo *table,
                                const mr_sched_request *request);
