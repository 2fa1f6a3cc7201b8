/* Which nodes could have anything free by a given time. It is an upper bound, made once in a
 * backfill cycle, that rules out most candidate times without a trial release of running jobs. */
#pragma once

#include "sched/state.h"

#define MR_OUTLOOK_STEPS 64 /* A power of two. */

/* A zeroed outlook is ready to use. */
typedef struct {
    uint64_t cycle;
    mr_time before[MR_OUTLOOK_STEPS]; /* Each set holds for any time before this. */
    mr_node_set nodes[MR_OUTLOOK_STEPS];
} mr_outlook;

/* Returns false only if the job cannot fit on the usable nodes by `time`. */
bool mr_may_fit_by(mr_sched *s, mr_outlook *outlook, const mr_sched_request *request,
                   mr_node_set usable, mr_time time);
