#include "sched/jobs/lifecycle.h"

#include "sched/jobs/eligibility.h"
#include "sched/jobs/limits.h"
#include "sched/jobs/policy_inputs.h"
#include "sched/jobs/queue.h"
#include "sched/jobs/requests.h"
#include "sched/nodes/node_choice.h"
#include "sched/nodes/reservations.h"
#include "sched/passes/preemption.h"
#include "util/array.h"

#include <stdlib.h>

enum {
    END_JITTER = 4,     /* A job's nodes come free up to this many seconds late, less one. */
    REQUEUES_MAX = 1000 /* Ends a job that two QOS would pass back and forth for ever. */
};

/* ---- Waiting -------------------------------------------------------------------------------- */

static void count_ready(mr_sched *s, const mr_job_state *state, int sign)
{
    s->ready += (size_t)sign;
    s->queue.with_reservation += state->requests[0].reservation ? (size_t)sign : 0;
    for (uint32_t i = 0; i < state->request_count; i++)
        s->partitions[state->requests[i].partition].ready += (size_t)sign;
}

static void become_ready(mr_sched *s, uint32_t job)
{
    mr_job_state *state = &s->states[job];
    state->outcome.stage = MR_STAGE_READY;
    state->eligible = state->eligible == MR_NEVER ? s->now : state->eligible;
    count_ready(s, state, 1);
    mr_engine_add_job(s, job);
}

static void become_blocked(mr_sched *s, uint32_t job)
{
    s->states[job].outcome.stage = MR_STAGE_BLOCKED;
    mr_engine_add_job(s, job);
    if (MR_RESERVE(s->blocked, s->blocked_capacity, s->blocked_count + 1, mr_sched_error(s)) == 0)
        s->blocked[s->blocked_count++] = job;
}

/* Whether the job is eligible. If only time stands in its way, it will be looked at again then.
 * A throttled array keeps its age, but any other obstacle makes the job's wait begin anew. */
static bool check_eligible(mr_sched *s, uint32_t job)
{
    mr_cause obstacle = mr_find_obstacle(s, job);
    if (obstacle.until != s->states[job].wakes_at)
        mr_sched_add_event(s, obstacle.until, MR_EVENT_WAKE, job);
    s->states[job].wakes_at = obstacle.until;
    if (obstacle.code && obstacle.code != MR_CAUSE_ARRAY_THROTTLE)
        s->states[job].eligible = MR_NEVER;
    return !obstacle.code;
}

static void join_queue(mr_sched *s, uint32_t job)
{
    if (check_eligible(s, job))
        become_ready(s, job);
    else
        become_blocked(s, job);
    mr_sched_note_change(s);
}

/* Lets the array's next task stand for the rest. It keeps the age that the array has gained. */
static void pass_on_to_next_task(mr_sched *s, uint32_t job)
{
    const mr_job_state *state = &s->states[job];
    uint32_t *waiting = &s->states[state->first_task].waiting_task;
    if (*waiting != job)
        return;
    uint32_t next = job + 1;
    while (next < state->tasks_end && s->states[next].outcome.stage != MR_STAGE_NEXT_TASK)
        next++;
    *waiting = next < state->tasks_end ? next : MR_NONE;
    if (*waiting != MR_NONE) {
        s->states[next].stood_for_array = true;
        s->states[next].eligible = state->eligible;
        s->states[next].bypassed = state->bypassed;
        join_queue(s, next);
    }
}

static void leave_queue(mr_sched *s, uint32_t job)
{
    mr_job_stage stage = s->states[job].outcome.stage;
    if (stage == MR_STAGE_READY)
        count_ready(s, &s->states[job], -1);
    if (stage == MR_STAGE_READY || stage == MR_STAGE_BLOCKED)
        mr_engine_remove_job(s, job);
}

/* A task that is held, or that waits for another job than the task before it does, must not keep
 * the rest of its array waiting. */
static bool stands_alone(const mr_sched_job *job)
{
    const mr_dependency *own = job->dependencies;
    const mr_dependency *before = job->continues_array ? job[-1].dependencies : own;
    return job->job.state == MR_HELD || (own && (!before || own->first != before->first));
}

void mr_submit_job(mr_sched *s, uint32_t job)
{
    mr_job_state *state = &s->states[job];
    uint32_t *waiting = &s->states[state->first_task].waiting_task;
    if (s->jobs[job].cancel_at)
        mr_sched_add_event(s, MR_MAX(s->jobs[job].cancel_at, s->now), MR_EVENT_CANCEL, job);
    if (state->outcome.stage == MR_STAGE_RUNNING)
        return;
    state->bypassed = s->jobs[job].bypassed;
    mr_make_requests(s, job);
    if (!state->request_count) {
        state->outcome.stage = MR_STAGE_NEVER;
        s->may_unblock |= state->has_dependents;
    } else if (stands_alone(&s->jobs[job])) {
        join_queue(s, job);
    } else if (*waiting != MR_NONE) {
        state->outcome.stage = MR_STAGE_NEXT_TASK;
    } else {
        *waiting = job;
        state->stood_for_array = true;
        join_queue(s, job);
    }
}

void mr_release_jobs(mr_sched *s)
{
    if (!s->may_unblock)
        return;
    s->may_unblock = false;
    s->work += s->blocked_count;
    size_t kept = 0;
    for (size_t i = 0; i < s->blocked_count; i++) {
        uint32_t job = s->blocked[i];
        if (s->states[job].outcome.stage != MR_STAGE_BLOCKED)
            continue;
        if (!check_eligible(s, job)) {
            s->blocked[kept++] = job;
            continue;
        }
        mr_engine_remove_job(s, job);
        become_ready(s, job);
        mr_sched_note_change(s);
    }
    s->blocked_count = kept;
}

/* ---- Running -------------------------------------------------------------------------------- */

/* Returns the job's position in s->running, or the position that it would have. */
static size_t running_position(const mr_sched *s, mr_time limit_end, uint32_t job)
{
    size_t low = 0;
    for (size_t high = s->running_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const mr_running_job *other = &s->running[middle];
        if (other->limit_end < limit_end || (other->limit_end == limit_end && other->job < job))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static mr_time limit_end_of(const mr_job_state *state)
{
    return state->outcome.start + state->running_as->time_limit;
}

static void hold_resources(mr_sched *s, uint32_t job)
{
    mr_job_state *state = &s->states[job];
    size_t at = running_position(s, limit_end_of(state), job);
    mr_preempt_terms terms = mr_preempt_terms_of(s, state->running_as);
    memmove(&s->running[at + 1], &s->running[at], (s->running_count++ - at) * sizeof *s->running);
    s->running[at] = (mr_running_job){
        .limit_end = limit_end_of(state),
        .job = job,
        .allocation = state->allocation,
        .request = state->running_as,
        .preemptible_from =
            terms.mode == MR_PREEMPT_OFF ? MR_NEVER : state->outcome.start + terms.exempt_time};
    s->partitions[state->outcome.partition].preemptible += terms.mode != MR_PREEMPT_OFF;
    s->states[state->first_task].running_tasks++;
    s->running_changes++;
    mr_occupy(&s->occupancy, state->allocation);
    mr_count_in_limits(s, state, 1);
    mr_engine_add_job(s, job);
}

static void release_resources(mr_sched *s, uint32_t job)
{
    mr_job_state *state = &s->states[job];
    size_t at = running_position(s, limit_end_of(state), job);
    s->partitions[state->outcome.partition].preemptible -=
        s->running[at].preemptible_from != MR_NEVER;
    memmove(&s->running[at], &s->running[at + 1], (--s->running_count - at) * sizeof *s->running);
    s->states[state->first_task].running_tasks--;
    s->running_changes++;
    mr_vacate(&s->occupancy, state->allocation);
    mr_count_in_limits(s, state, -1);
    mr_engine_remove_job(s, job);
    free(state->allocation.shares);
    state->allocation = (mr_allocation){0};
}

static mr_time end_of_run(mr_sched *s, uint32_t job)
{
    const mr_job_state *state = &s->states[job];
    const mr_sched_request *request = state->running_as;
    mr_time longest = request->time_limit + s->cluster->overrun;
    mr_time end = state->outcome.start + MR_MIN(s->jobs[job].run_time, longest);
    const mr_reservation_state *own = mr_own_reservation(s, request, s->now);
    if (own && !own->given->is_flexible)
        end = MR_MIN(end, own->given->end);
    return MR_MAX(end, s->now + 1) + mr_sched_jitter(s, END_JITTER);
}

static void begin_run(mr_sched *s, uint32_t job, const mr_sched_request *request,
                      mr_starter starter)
{
    mr_job_state *state = &s->states[job];
    mr_job_outcome *outcome = &state->outcome;
    mr_error *err = mr_sched_error(s);
    if (MR_RESERVE(s->running, s->running_capacity, s->running_count + 1, err) < 0 ||
        MR_RESIZE(state->allocation.shares, s->chosen.count, err) < 0)
        return;
    leave_queue(s, job);
    state->allocation.count = s->chosen.count;
    memcpy(state->allocation.shares, s->chosen.shares, s->chosen.count * sizeof *s->chosen.shares);
    state->running_as = request;
    outcome->stage = MR_STAGE_RUNNING;
    outcome->start = starter == MR_STARTED_BEFORE ? s->jobs[job].job.start : s->now;
    outcome->partition = request->partition;
    outcome->starter = starter;
    s->started += outcome->first_start == MR_NEVER;
    outcome->first_start = MR_MIN(outcome->first_start, outcome->start);
    hold_resources(s, job);
    state->ends_at = end_of_run(s, job);
    mr_sched_add_event(s, state->ends_at, MR_EVENT_END, job);
    s->may_unblock |= state->has_dependents;
    mr_sched_note_change(s);
    if (s->options.observe)
        s->options.observe(s->options.data, s, job, true);
}

void mr_start_job(mr_sched *s, uint32_t job, const mr_sched_request *request, mr_starter starter)
{
    mr_count_bypasses(s, job, request->partition);
    begin_run(s, job, request, starter);
    pass_on_to_next_task(s, job);
    s->states[job].bypassed = 0;
}

/* Slurm's records do not say how a job's CPUs are split over its nodes, so an even split is tried
 * first. Other nodes stand in if the job's own are gone or full. */
static bool choose_former_nodes(mr_sched *s, const mr_node_list *nodes,
                                const mr_sched_request *request)
{
    mr_demand demand = request->demand;
    if (nodes && nodes->count && (int64_t)nodes->count <= demand.cpus) {
        mr_nodes_empty(s->usable);
        mr_nodes_put_list(s->usable, nodes, true);
        mr_nodes_intersect(s->usable, s->partitions[request->partition].nodes);
        demand.nodes = (int64_t)nodes->count;
        for (int attempt = 0; attempt < 2; attempt++) {
            demand.may_spread = attempt && !demand.gpus;
            mr_divide_demand(&demand);
            if (mr_choose_nodes(&s->occupancy, &demand, s->usable, &s->chosen))
                return true;
        }
    }
    return mr_choose_nodes(&s->occupancy, &request->demand, request->nodes, &s->chosen);
}

void mr_resume_job(mr_sched *s, uint32_t job)
{
    mr_job_state *state = &s->states[job];
    mr_make_requests(s, job);
    if (state->request_count && choose_former_nodes(s, s->jobs[job].running_on, state->requests))
        begin_run(s, job, state->requests, MR_STARTED_BEFORE);
    else
        mr_drop_requests(state);
}

void mr_preempt_job(mr_sched *s, uint32_t job)
{
    mr_job_state *state = &s->states[job];
    mr_time grace = mr_preempt_terms_of(s, state->running_as).grace_time;
    mr_time end = s->now + grace + 1 + mr_sched_jitter(s, END_JITTER);
    if (state->is_victim || end >= state->ends_at)
        return;
    state->is_victim = true;
    state->ends_at = end;
    mr_sched_add_event(s, end, MR_EVENT_END, job);
}

/* ---- Ending --------------------------------------------------------------------------------- */

static void end_run(mr_sched *s, uint32_t job, bool has_finished)
{
    if (has_finished)
        mr_record_finished_job(s, job);
    if (s->options.observe)
        s->options.observe(s->options.data, s, job, false);
    release_resources(s, job);
    s->may_unblock |= s->jobs[job].throttle > 0;
}

static void retire(mr_sched *s, uint32_t job, bool succeeded)
{
    mr_job_state *state = &s->states[job];
    state->outcome.stage = MR_STAGE_ENDED;
    state->outcome.end = s->now;
    state->outcome.succeeded = succeeded;
    mr_drop_requests(state);
    s->may_unblock |= state->has_dependents;
    mr_sched_note_change(s);
}

static void count_lost_work(const mr_sched *s, mr_job_state *state)
{
    mr_sched_totals held = mr_allocation_totals(state->allocation);
    double seconds = (double)(s->now - state->outcome.start);
    state->outcome.preemptions++;
    state->outcome.lost_cpu_seconds += seconds * (double)held.cpus;
    state->outcome.lost_gpu_seconds += seconds * (double)held.gpus;
}

static bool may_requeue(const mr_sched *s, uint32_t job)
{
    const mr_job_state *state = &s->states[job];
    return mr_preempt_terms_of(s, state->running_as).mode == MR_PREEMPT_REQUEUE &&
           s->cluster->requeues && !s->jobs[job].forbids_requeue &&
           state->outcome.preemptions < REQUEUES_MAX;
}

void mr_end_job(mr_sched *s, uint32_t job)
{
    mr_job_state *state = &s->states[job];
    bool was_preempted = state->is_victim;
    if (was_preempted)
        count_lost_work(s, state);
    end_run(s, job, !was_preempted);
    state->is_victim = false;
    if (!was_preempted || !may_requeue(s, job)) {
        retire(s, job, !was_preempted && !s->jobs[job].fails);
        return;
    }
    state->submit = s->now;
    state->begin = s->now + s->parameters->requeue_delay + 1;
    join_queue(s, job);
}

void mr_cancel_job(mr_sched *s, uint32_t job)
{
    mr_job_stage stage = s->states[job].outcome.stage;
    if (stage == MR_STAGE_ENDED || stage == MR_STAGE_NEVER)
        return;
    if (stage == MR_STAGE_RUNNING)
        end_run(s, job, true);
    else
        leave_queue(s, job);
    retire(s, job, false);
    pass_on_to_next_task(s, job);
}
