/* Whether a hold, a dependency, a begin time or an array's throttle keeps a job out of the queue.
 */
#pragma once

#include "sched/state.h"

/* Returns the first such obstacle, or MR_CAUSE_NONE. If only time must pass, `until` says when. */
mr_cause mr_find_obstacle(const mr_sched *s, uint32_t index);

static inline bool mr_is_throttled(const mr_sched *s, uint32_t job)
{
    uint32_t throttle = s->jobs[job].throttle;
    return throttle && s->states[s->states[job].first_task].running_tasks >= throttle;
}

/* Adds a job to those that the cause concerns, if it has space. */
static inline void mr_cause_add_job(mr_cause *cause, uint32_t job)
{
    if (cause->job_count < MR_CAUSE_JOBS_MAX)
        cause->jobs[cause->job_count++] = job;
}
