#include "sched/passes/attempt.h"

#include "sched/jobs/lifecycle.h"
#include "sched/jobs/limits.h"
#include "sched/nodes/node_choice.h"
#include "sched/passes/preemption.h"

mr_attempt mr_attempt_start(mr_sched *s, uint32_t job, const mr_sched_request *request,
                            mr_node_set usable, mr_starter starter)
{
    if (!mr_choose_nodes(&s->occupancy, &request->demand, usable, &s->chosen)) {
        mr_preempt_for(s, job, request, usable);
        return MR_ATTEMPT_BUSY;
    }
    if (mr_find_breach(s, request, &s->chosen).binding)
        return MR_ATTEMPT_OVER_LIMIT;
    mr_start_job(s, job, request, starter);
    return MR_ATTEMPT_STARTED;
}

bool mr_may_reserve(const mr_sched *s, uint32_t job, uint32_t priority)
{
    mr_time least_age = s->parameters->bf_min_age_reserve;
    return priority >= s->parameters->bf_min_prio_reserve &&
           (!least_age || s->now - s->states[job].eligible >= least_age);
}
