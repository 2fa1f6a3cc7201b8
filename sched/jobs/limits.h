/* Which limits apply to a job, how much of each is in use, and whether the job keeps to them. */
#pragma once

#include "sched/state.h"

/* Returns what the job has in common with others in that partition, or NULL after a failure. */
const mr_job_class_info *mr_class_of(mr_sched *s, const mr_job *job, uint32_t partition);

/* A limit that a job would pass. */
typedef struct {
    const mr_limit_binding *binding; /* NULL if there is none. */
    int64_t in_use;
    int64_t wanted;
} mr_breach;

/* Finds a limit that the job would pass if it started now on `allocation`. If that is NULL, it goes
 * by what the job is expected to hold. */
mr_breach mr_find_breach(const mr_sched *s, const mr_sched_request *request,
                         const mr_allocation *allocation);
/* Finds a limit that the job would pass even if no other job were running. */
mr_breach mr_find_lasting_breach(const mr_sched *s, const mr_sched_request *request);
/* Whether a limit on the number of jobs is reached. Slurm tests those before it looks for nodes. */
bool mr_is_at_job_limit(const mr_sched_request *request);
/* Returns how much of the limit the job is expected to take. */
int64_t mr_limit_amount(const mr_sched *s, const mr_sched_limit *limit,
                        const mr_sched_request *request);
int64_t mr_limit_in_use(const mr_sched *s, const mr_limit_binding *binding);

/* Adds a running job to its limits' counters if `sign` is 1, and removes it if that is -1. */
void mr_count_in_limits(const mr_sched *s, const mr_job_state *state, int sign);
mr_sched_totals mr_allocation_totals(mr_allocation allocation);
