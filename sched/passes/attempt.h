/* What the main scheduler and backfill share: one attempt to start a job now. */
#pragma once

#include "sched/state.h"

typedef enum { MR_ATTEMPT_STARTED, MR_ATTEMPT_OVER_LIMIT, MR_ATTEMPT_BUSY } mr_attempt;

/* Starts the job on the usable nodes, or else preempts for it if it may. */
mr_attempt mr_attempt_start(mr_sched *s, uint32_t job, const mr_sched_request *request,
                            mr_node_set usable, mr_starter starter);

/* Whether the job is old and important enough to keep lower jobs off the nodes that it needs. */
bool mr_may_reserve(const mr_sched *s, uint32_t job, uint32_t priority);
