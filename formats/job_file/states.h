/* Job states, in our words and in those that schedulers print. */
#ifndef MR_FORMATS_JOB_FILE_STATES_H
#define MR_FORMATS_JOB_FILE_STATES_H

#include "util/error.h"

#include <moonrank/job.h>

/* The extras that hold a scheduler's pending reason, and its kind of preemption. */
#define MR_EXTRA_REASON  "reason"
#define MR_EXTRA_PREEMPT "preempt"

#define MR_FINISHED ((mr_state)0) /* No state of the engine's: the job has left the queue. */

/* ready, PENDING, PD, RUNNING, "CANCELLED by 1000"..., in any case. */
int mr_parse_state(const char *text, mr_state *out, mr_error *err);

/* What a pending job's reason, such as Dependency or (JobHeldUser), makes of it. */
mr_state mr_state_for_reason(const char *reason);

#endif
