/* The job states and pending reasons that schedulers print, and what they mean to moonrank. */
#pragma once

#include "util/error.h"

#include <moonrank/job.h>

/* The extras that hold a scheduler's pending reason, and its kind of preemption. */
#define MR_EXTRA_REASON     "reason"
#define MR_EXTRA_PREEMPT    "preempt"
#define MR_EXTRA_BEGIN_TIME "begin_time"
/* The extras that name a component of a heterogeneous job, which squeue prints as ID+OFFSET. */
#define MR_EXTRA_HET_ID     "het_job_id"
#define MR_EXTRA_HET_OFFSET "het_job_offset"

#define MR_FINISHED ((mr_state)0) /* No state of the engine's: the job has left the queue. */

/* Parses ready, PENDING, PD, RUNNING, "CANCELLED by 1000" and so on, in any case. */
int mr_parse_state(const char *text, mr_state *out, mr_error *err);

/* Returns the state that a pending job's reason, such as Dependency or (JobHeldUser), implies. */
mr_state mr_state_for_reason(const char *reason);

/* What a pending job is waiting for. */
typedef enum {
    MR_WAIT_HOLD,  /* A release. The job is held. */
    MR_WAIT_EVENT, /* A dependency or a begin time. The job is blocked. */
    MR_WAIT_LIMIT, /* A limit or a fault, which a higher priority would not overcome. */
    MR_WAIT_TURN,  /* Its turn in the queue. */
} mr_wait_kind;

typedef struct {
    const char *pattern; /* For fnmatch. */
    mr_wait_kind wait;
    const char *meaning;
} mr_slurm_reason;

/* Returns the first of Slurm's pending reasons whose pattern matches, or NULL. */
const mr_slurm_reason *mr_find_slurm_reason(const char *reason);
