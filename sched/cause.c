/* Finds what keeps a job waiting, from the present state of the simulation. */
#include "sched/cause.h"

#include "sched/jobs/eligibility.h"
#include "sched/jobs/limits.h"
#include "sched/jobs/queue.h"
#include "sched/jobs/requests.h"
#include "sched/nodes/reservations.h"

const char *mr_cause_name(mr_cause_code code)
{
    static const char *const names[] = {
        [MR_CAUSE_NONE] = "",
        [MR_CAUSE_NEVER] = "never",
        [MR_CAUSE_HELD] = "held",
        [MR_CAUSE_DEPENDENCY] = "dependency",
        [MR_CAUSE_BEGIN_TIME] = "begin_time",
        [MR_CAUSE_ARRAY_THROTTLE] = "array_throttle",
        [MR_CAUSE_LIMIT] = "limit",
        [MR_CAUSE_NODES_DOWN] = "nodes_down",
        [MR_CAUSE_RESERVATION] = "reservation",
        [MR_CAUSE_PRIORITY] = "priority",
        [MR_CAUSE_RESOURCES] = "resources",
    };
    return names[code];
}

static bool has_space(const mr_cause *cause)
{
    return cause->job_count < MR_CAUSE_JOBS_MAX;
}

static bool counts_in(const mr_job_state *state, const mr_limit_counter *counter)
{
    const mr_job_class_info *info = state->running_as->class_info;
    for (size_t i = 0; i < info->binding_count; i++) {
        if (info->bindings[i].counter == counter)
            return true;
    }
    return false;
}

static bool is_at_limit(const mr_sched *s, const mr_sched_request *request, mr_cause *cause)
{
    mr_breach breach = mr_find_breach(s, request, NULL);
    if (!breach.binding)
        return false;
    cause->limit = breach.binding->limit;
    cause->in_use = breach.in_use;
    cause->wanted = breach.wanted;
    for (size_t i = 0; i < s->running_count && has_space(cause); i++) {
        const mr_job_state *running = &s->states[s->running[i].job];
        if (counts_in(running, breach.binding->counter) &&
            mr_limit_amount(s, cause->limit, running->running_as))
            mr_cause_add_job(cause, s->running[i].job);
    }
    return true;
}

static bool lacks_working_nodes(const mr_sched *s, const mr_sched_request *request, mr_cause *cause)
{
    if (mr_is_partition_down(s, request))
        return true;
    mr_nodes_copy(s->marked, request->nodes);
    mr_nodes_intersect(s->marked, s->up);
    if (mr_fits_when_idle(&s->occupancy, &request->demand, s->marked))
        return false;
    for (size_t i = 0; i < s->outage_count && !cause->reservation; i++) {
        if (mr_nodes_overlap(s->outages[i].nodes, request->nodes))
            cause->reservation = s->outages[i].given;
    }
    return true;
}

/* A reservation is the cause if it leaves too few nodes, or if the job would fit now without it. */
static bool is_shut_out(const mr_sched *s, const mr_sched_request *request, mr_cause *cause)
{
    const mr_occupancy *occupancy = &s->occupancy;
    const mr_sched_reservation *in_the_way = mr_usable_nodes(s, request, s->now, s->usable);
    mr_nodes_copy(s->marked, request->nodes);
    mr_nodes_intersect(s->marked, s->up);
    bool fits_on_other_nodes = mr_fits_when_idle(occupancy, &request->demand, s->usable);
    if (fits_on_other_nodes &&
        (!in_the_way || mr_fits_now(occupancy, &request->demand, s->usable) ||
         !mr_fits_now(occupancy, &request->demand, s->marked)))
        return false;
    cause->reservation = in_the_way;
    cause->fits_on_other_nodes = fits_on_other_nodes;
    return true;
}

/* Whether another job competes for the nodes in s->usable, rather than waiting for a limit. */
static bool competes(const mr_sched *s, const mr_sched_request *other)
{
    return mr_nodes_overlap(s->usable, other->nodes) && !mr_is_partition_down(s, other) &&
           !mr_find_breach(s, other, NULL).binding;
}

static bool has_jobs_ahead(mr_sched *s, uint32_t job, uint32_t request, mr_cause *cause)
{
    mr_queue_refresh(s);
    mr_queue_entry entry;
    for (size_t position = 0; has_space(cause) && mr_queue_at(s, position, &entry); position++) {
        uint32_t other = mr_entry_job(s, &entry);
        if (other == job && entry.request == request)
            break;
        if (other != MR_NONE && other != job &&
            competes(s, &s->states[other].requests[entry.request]))
            mr_cause_add_job(cause, other);
    }
    return cause->job_count > 0;
}

static mr_cause_code examine(mr_sched *s, uint32_t job, uint32_t index, mr_cause *cause)
{
    const mr_sched_request *request = &s->states[job].requests[index];
    if (is_at_limit(s, request, cause))
        return MR_CAUSE_LIMIT;
    if (lacks_working_nodes(s, request, cause))
        return MR_CAUSE_NODES_DOWN;
    if (is_shut_out(s, request, cause))
        return MR_CAUSE_RESERVATION;
    if (has_jobs_ahead(s, job, index, cause))
        return MR_CAUSE_PRIORITY;
    bool fits = mr_fits_now(&s->occupancy, &request->demand, s->usable);
    for (size_t i = 0; !fits && i < s->running_count && has_space(cause); i++) {
        if (mr_nodes_touch(s->usable, s->running[i].allocation))
            mr_cause_add_job(cause, s->running[i].job);
    }
    return MR_CAUSE_RESOURCES;
}

static mr_cause cause_of_waiting_job(mr_sched *s, uint32_t job)
{
    const mr_job_state *state = &s->states[job];
    mr_cause least = mr_find_obstacle(s, job);
    for (size_t i = 0; least.code == MR_CAUSE_ARRAY_THROTTLE && i < s->running_count; i++) {
        if (s->states[s->running[i].job].first_task == state->first_task)
            mr_cause_add_job(&least, s->running[i].job);
    }
    if (least.code)
        return least;
    for (uint32_t i = 0; i < state->request_count; i++) {
        mr_cause cause = {.partition = state->requests[i].partition, .until = MR_NEVER};
        cause.code = examine(s, job, i, &cause);
        least = cause.code > least.code ? cause : least;
    }
    return least;
}

mr_cause mr_sched_cause(mr_sched *s, uint32_t job)
{
    const mr_job_state *state = &s->states[job];
    switch (state->outcome.stage) {
    case MR_STAGE_NEVER:
        return mr_make_requests(s, job);
    case MR_STAGE_NEXT_TASK:
        return cause_of_waiting_job(s, s->states[state->first_task].waiting_task);
    case MR_STAGE_BLOCKED:
    case MR_STAGE_READY:
        return cause_of_waiting_job(s, job);
    default:
        return (mr_cause){.partition = MR_NONE};
    }
}
