#include "sched/passes/planner.h"

#include "sched/nodes/reservations.h"
#include "sched/passes/earliest_start.h"

void mr_count_node_search(const mr_planner *planner)
{
    planner->s->work += planner->plans->count / 2 + planner->s->cluster->node_count / 16;
}

/* Sets s->usable to the nodes that the job could have from `start` to the end of its limit, given
 * the plans that end after `start`. Returns the reservation in its way that ends first, or NULL. */
static const mr_sched_reservation *find_nodes_at(const mr_planner *planner,
                                                 const mr_sched_request *request, mr_time start,
                                                 mr_later_plans plans)
{
    mr_sched *s = planner->s;
    const mr_sched_reservation *in_the_way = mr_usable_nodes(s, request, start, s->usable);
    mr_count_node_search(planner);
    mr_withdraw_planned(s, plans, start + request->time_limit);
    return in_the_way;
}

void mr_find_unplanned_nodes(const mr_planner *planner, const mr_sched_request *request)
{
    mr_time now = planner->s->now;
    find_nodes_at(planner, request, now, mr_plans_after(planner->plans, now));
}

static mr_time window_end(const mr_sched *s)
{
    return s->now + s->parameters->bf_window;
}

/* Returns the next time within the window at which more nodes may be usable, or MR_NEVER. */
static mr_time next_candidate(const mr_planner *planner, const mr_sched_request *request,
                              mr_later_plans plans, const mr_sched_reservation *in_the_way)
{
    mr_time next = mr_next_plan_end(plans, request->nodes);
    if (in_the_way)
        next = MR_MIN(next, in_the_way->name == request->reservation ? in_the_way->start
                                                                     : in_the_way->end);
    return next < window_end(planner->s) ? next : MR_NEVER;
}

/* A plan's times round down to bf_resolution, and it lasts at least that long. */
static mr_node_plan round_times(const mr_sched *s, const mr_sched_request *request, mr_time start)
{
    mr_time slot = s->parameters->bf_resolution, end = start + request->time_limit;
    mr_node_plan plan = {.start = start - start % slot};
    plan.end = MR_MAX(end - end % slot, plan.start + slot);
    return plan;
}

/* The nodes were chosen to avoid every plan that begins within the job's limit from `candidate`. */
static bool chosen_nodes_clash(const mr_planner *planner, const mr_sched_request *request,
                               mr_time candidate, mr_time start)
{
    mr_sched *s = planner->s;
    mr_node_plan plan = round_times(s, request, start);
    mr_time avoided = s->options.takes_no_short_cuts ? INT64_MIN : candidate + request->time_limit;
    return mr_clashes_with_plan(planner->plans, plan.start, plan.end, avoided, s->chosen);
}

/* Returns the job's start, or MR_NEVER. If that is within the window, its nodes are in s->chosen.
 */
static mr_time find_start(const mr_planner *planner, const mr_sched_request *request)
{
    mr_sched *s = planner->s;
    mr_shape_memo *memo = mr_shape_memo_of(s, planner->memos, request);
    for (mr_time candidate = memo->first_candidate; candidate != MR_NEVER;) {
        mr_later_plans plans = mr_plans_after(planner->plans, candidate);
        const mr_sched_reservation *in_the_way = find_nodes_at(planner, request, candidate, plans);
        mr_time next = next_candidate(planner, request, plans, in_the_way);
        mr_time latest = planner->published ? next : MR_MIN(next, window_end(s));
        if (!mr_may_fit_by(s, planner->outlook, request, s->usable, latest)) {
            memo->first_candidate =
                memo->first_candidate == candidate ? next : memo->first_candidate;
            candidate = next;
            continue;
        }
        mr_time start = mr_earliest_start(s, planner->releases, request, s->usable, latest);
        start = MR_MAX(start, candidate);
        if (start == MR_NEVER || start > next)
            candidate = next;
        else if (start > candidate && start <= window_end(s) &&
                 chosen_nodes_clash(planner, request, candidate, start))
            candidate = start;
        else
            return start;
    }
    return MR_NEVER;
}

static bool may_have_plan(const mr_sched *s, uint32_t job, const mr_sched_request *request)
{
    const mr_sched_parameters *parameters = s->parameters;
    const mr_sched_qos *qos = request->class_info->qos;
    int64_t most = parameters->bf_job_part_count_reserve;
    return !(qos && qos->gets_no_plan) &&
           !(most && s->partitions[request->partition].tried >= most) &&
           !(parameters->bf_one_resv_per_job && s->states[job].planned_in == s->cycle);
}

static bool has_no_slices_left(const mr_planner *planner)
{
    const mr_sched_parameters *parameters = planner->s->parameters;
    int64_t most = parameters->bf_node_space_size ? parameters->bf_node_space_size
                                                  : parameters->bf_max_job_test;
    return planner->plans->count && (int64_t)planner->plans->boundaries + 1 >= most;
}

bool mr_plan_job(mr_planner *planner, uint32_t job, const mr_sched_request *request)
{
    mr_sched *s = planner->s;
    mr_job_state *state = &s->states[job];
    mr_time start = find_start(planner, request);
    if (planner->published)
        planner->published[job] = MR_MIN(planner->published[job], start);
    if (start > window_end(s) || !may_have_plan(s, job, request))
        return false;
    if ((planner->is_full = has_no_slices_left(planner)))
        return false;
    mr_node_plan plan = round_times(s, request, start);
    state->planned_in = s->cycle;
    s->partitions[request->partition].tried++;
    planner->last_start = plan.start;
    return mr_plans_add(s, planner->plans, plan.start, plan.end, s->chosen);
}

void mr_publish_unprotected(const mr_planner *planner, uint32_t job,
                            const mr_sched_request *request)
{
    mr_time start = find_start(planner, request);
    if (start > planner->s->now)
        planner->published[job] = MR_MIN(planner->published[job], start);
}
