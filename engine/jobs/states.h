/* The job state machine. Every change of a job's state, from submission to removal, goes through
 * here, and nothing else touches the counters, so they cannot drift. */
#pragma once

#include "engine/internal.h"

/* Moves a job to state `to` at the engine's `now`; state 0 is no job. A job that is to run has its
 * charge rate set. Pending jobs are scored again. Cannot fail. */
void mr_transition(mr_engine *engine, uint32_t slot, mr_state to);
/* Ends a job and frees its slots and id. */
void mr_retire(mr_engine *engine, uint32_t slot);
