#include "sched/jobs/eligibility.h"

typedef enum { MET, UNMET, UNSATISFIABLE } verdict;

/* In a replay, a job that can never run counts as one that failed, so that its dependents still
 * take part. */
static bool is_over(const mr_sched *s, const mr_job_outcome *outcome)
{
    return outcome->stage == MR_STAGE_ENDED ||
           (outcome->stage == MR_STAGE_NEVER && !s->options.keeps_impossible_jobs);
}

static bool has_happened(const mr_sched *s, const mr_dependency *dependency,
                         const mr_job_outcome *other, mr_cause *cause)
{
    if (dependency->kind != MR_AFTER_START || other->first_start == MR_NEVER)
        return is_over(s, other);
    mr_time due = other->first_start + dependency->delay;
    if (due > s->now)
        cause->until = MR_MIN(cause->until, due);
    return due <= s->now;
}

static verdict judge(const mr_sched *s, const mr_dependency *dependency, mr_cause *cause)
{
    bool is_pending = false, has_failure = false;
    uint32_t end = dependency->first + dependency->count;
    for (uint32_t job = dependency->first; job < end; job++) {
        const mr_job_outcome *other = &s->states[job].outcome;
        has_failure |= is_over(s, other) && !other->succeeded;
        if (!has_happened(s, dependency, other, cause)) {
            is_pending = true;
            mr_cause_add_job(cause, job);
        }
    }
    if (is_pending)
        return UNMET;
    if (dependency->kind != (has_failure ? MR_AFTER_OK : MR_AFTER_NOT_OK))
        return MET;
    if (dependency->count)
        mr_cause_add_job(cause, dependency->first);
    return UNSATISFIABLE;
}

static bool are_dependencies_met(const mr_sched *s, const mr_sched_job *job, mr_cause *cause)
{
    uint32_t counts[UNSATISFIABLE + 1] = {0};
    for (uint32_t i = 0; i < job->dependency_count; i++)
        counts[judge(s, &job->dependencies[i], cause)]++;
    uint32_t needed = job->needs_one_dependency ? 1 : job->dependency_count;
    cause->is_unsatisfiable = counts[MET] + counts[UNMET] < needed;
    return !job->dependency_count || counts[MET] >= needed;
}

mr_cause mr_find_obstacle(const mr_sched *s, uint32_t index)
{
    const mr_sched_job *job = &s->jobs[index];
    const mr_job_state *state = &s->states[index];
    mr_cause none = {.partition = MR_NONE, .until = MR_NEVER}, cause = none;
    if (job->job.state == MR_HELD) {
        cause.code = MR_CAUSE_HELD;
        return cause;
    }
    if (!state->outcome.preemptions && !are_dependencies_met(s, job, &cause)) {
        cause.code = MR_CAUSE_DEPENDENCY;
        return cause;
    }
    cause = none;
    if (state->begin > s->now) {
        cause.code = MR_CAUSE_BEGIN_TIME;
        cause.until = state->begin;
    } else if (mr_is_throttled(s, index)) {
        cause.code = MR_CAUSE_ARRAY_THROTTLE;
        cause.in_use = s->states[state->first_task].running_tasks;
    }
    return cause;
}
