/* Works out what a job asks of each of its partitions, and whether that can ever be met. */
#pragma once

#include "sched/state.h"

/* Sets the job's requests. It gets none if it can never run, and the result then says why. A job
 * that is running already is not held to its limits. */
mr_cause mr_make_requests(mr_sched *s, uint32_t job);
void mr_drop_requests(mr_job_state *state);
