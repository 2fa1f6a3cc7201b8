/* Plans are costly, and matter only to a job that might start now. So they are put off until the
 * cycle meets such a job, and most cycles make few or none. */
#include "sched/passes/backfill.h"

#include "sched/jobs/eligibility.h"
#include "sched/jobs/limits.h"
#include "sched/jobs/queue.h"
#include "sched/nodes/reservations.h"
#include "sched/passes/attempt.h"
#include "sched/passes/planner.h"
#include "sched/passes/preemption.h"
#include "util/array.h"

#include <stdlib.h>

typedef struct {
    uint32_t job;
    const mr_sched_request *request;
} unplanned_job;

struct mr_backfill_scratch {
    mr_plans plans;
    mr_outlook outlook;
    mr_releases releases;
    mr_shape_memo memos[MR_SHAPE_MEMOS];
    unplanned_job *unplanned;
    size_t capacity;
};

typedef struct {
    mr_sched *s;
    mr_planner planner;
    bool is_lazy;
    int64_t tests_left;
    int64_t starts_left;
    size_t next_unplanned;
    size_t unplanned_end;
} cycle;

/* ---- Plans ---------------------------------------------------------------------------------- */

static bool owes_plans(const cycle *c)
{
    return c->next_unplanned < c->unplanned_end && !c->planner.is_full;
}

/* Returns whether the next job in line got a plan. */
static bool plan_next(cycle *c)
{
    const unplanned_job *next = &c->s->backfill->unplanned[c->next_unplanned++];
    return mr_plan_job(&c->planner, next->job, next->request);
}

static void owe_plan(cycle *c, uint32_t job, const mr_sched_request *request)
{
    struct mr_backfill_scratch *scratch = c->s->backfill;
    if (MR_RESERVE(scratch->unplanned, scratch->capacity, c->unplanned_end + 1,
                   mr_sched_error(c->s)) < 0)
        return;
    scratch->unplanned[c->unplanned_end++] = (unplanned_job){job, request};
    if (!c->is_lazy)
        plan_next(c);
}

/* Whether the job fits now, if need be by preempting, beside the plans made so far. If it does, its
 * usable nodes are in s->usable. */
static bool fits_beside_plans(cycle *c, const mr_sched_request *request)
{
    mr_sched *s = c->s;
    if (request->demand.cpus > s->occupancy.free_cpus && !mr_may_have_victims(s, request))
        return false;
    mr_find_unplanned_nodes(&c->planner, request);
    if (mr_fits_now(&s->occupancy, &request->demand, s->usable))
        return true;
    size_t victims = mr_vacate_victims(s, request, s->usable);
    bool fits = victims && mr_fits_now(&s->occupancy, &request->demand, s->usable);
    mr_restore_victims(s, victims);
    return fits;
}

static bool may_last_plan_be_in_the_way(const cycle *c, const mr_sched_request *request)
{
    const mr_sched *s = c->s;
    return mr_may_have_victims(s, request) ||
           (c->planner.last_start <= s->now + request->time_limit &&
            mr_nodes_touch(s->occupancy.open, s->chosen));
}

/* Makes the plans that are owed, up to the first that may keep the job from starting now. */
static void plan_until_in_the_way(cycle *c, const mr_sched_request *request)
{
    while (owes_plans(c)) {
        if (!plan_next(c))
            continue;
        if (!owes_plans(c) || may_last_plan_be_in_the_way(c, request))
            return;
        mr_count_node_search(&c->planner); /* A plan costs the same work wherever it lies. */
    }
}

/* More plans can only take nodes away, so they are made only while the job still fits. */
static bool can_start_now(cycle *c, const mr_sched_request *request)
{
    if (mr_shape_memo_of(c->s, c->planner.memos, request)->cannot_start_now)
        return false;
    while (fits_beside_plans(c, request)) {
        if (!owes_plans(c))
            return !c->planner.is_full;
        plan_until_in_the_way(c, request);
    }
    mr_shape_memo_of(c->s, c->planner.memos, request)->cannot_start_now = true;
    return false;
}

/* ---- Going through the queue ---------------------------------------------------------------- */

/* Counts a job against bf_max_job_user and its like, unless it is past one of them. */
static bool count_in_groups(const mr_sched *s, const mr_job_class_info *info)
{
    const mr_sched_parameters *parameters = s->parameters;
    const int64_t most[MR_GROUP_COUNT] = {
        [MR_GROUP_USER] = parameters->bf_max_job_assoc ? 0 : parameters->bf_max_job_user,
        [MR_GROUP_ASSOCIATION] = parameters->bf_max_job_assoc,
        [MR_GROUP_PARTITION] = parameters->bf_max_job_part,
        [MR_GROUP_USER_IN_PARTITION] = parameters->bf_max_job_user_part};
    for (size_t i = 0; i < MR_GROUP_COUNT; i++) {
        if (most[i] && info->groups[i]->cycle == s->cycle && info->groups[i]->count >= most[i])
            return false;
    }
    for (size_t i = 0; i < MR_GROUP_COUNT; i++) {
        mr_group_counter *group = info->groups[i];
        if (most[i])
            *group = (mr_group_counter){s->cycle, group->cycle == s->cycle ? group->count + 1 : 1};
    }
    return true;
}

static bool is_over(const cycle *c)
{
    return !c->tests_left || !c->starts_left || c->planner.is_full || mr_sched_has_failed(c->s);
}

/* Returns whether the job gets as far as a placement test, and counts that. */
static bool admit(cycle *c, uint32_t job, const mr_sched_request *request)
{
    const mr_sched *s = c->s;
    if (is_over(c) || mr_is_partition_down(s, request) || mr_is_throttled(s, job) ||
        mr_is_at_job_limit(request) || !count_in_groups(s, request->class_info))
        return false;
    c->tests_left--;
    return true;
}

/* Plans for a job and, if it stands for an array, for as many later tasks as may have plans. */
static void owe_plans(cycle *c, uint32_t job, const mr_sched_request *request)
{
    const mr_sched *s = c->s;
    const mr_job_state *state = &s->states[job], *first = &s->states[state->first_task];
    owe_plan(c, job, request);
    if (first->waiting_task != job)
        return;
    int64_t left = s->parameters->bf_max_job_array_resv - 1;
    if (s->jobs[job].throttle)
        left = MR_MIN(left, (int64_t)s->jobs[job].throttle - first->running_tasks - 1);
    for (uint32_t task = job + 1; task < state->tasks_end && left > 0; task++) {
        if (s->states[task].outcome.stage != MR_STAGE_NEXT_TASK)
            continue;
        if (!admit(c, task, request))
            return;
        owe_plan(c, task, request);
        left--;
    }
}

/* Returns whether the job has started. */
static bool try_job(cycle *c, uint32_t job, const mr_queue_entry *entry)
{
    mr_sched *s = c->s;
    const mr_sched_request *request = &s->states[job].requests[entry->request];
    if (!admit(c, job, request))
        return false;
    if (mr_find_breach(s, request, NULL).binding) {
        if (c->planner.published)
            mr_publish_unprotected(&c->planner, job, request);
        return false;
    }
    mr_attempt attempt = can_start_now(c, request)
                             ? mr_attempt_start(s, job, request, s->usable, MR_STARTED_BY_BACKFILL)
                             : MR_ATTEMPT_BUSY;
    if (attempt == MR_ATTEMPT_BUSY && mr_may_reserve(s, job, entry->priority))
        owe_plans(c, job, request);
    c->starts_left -= attempt == MR_ATTEMPT_STARTED;
    return attempt == MR_ATTEMPT_STARTED;
}

void mr_run_backfill(mr_sched *s, mr_time *published)
{
    if (!s->backfill && !(s->backfill = mr_sched_allocate(s, 1, sizeof *s->backfill)))
        return;
    int64_t most_starts = s->parameters->bf_max_job_start;
    cycle c = {.s = s,
               .planner = {s, &s->backfill->plans, s->backfill->memos, &s->backfill->outlook,
                           &s->backfill->releases, .published = published},
               .is_lazy = !published && !s->options.takes_no_short_cuts,
               .tests_left = s->parameters->bf_max_job_test,
               .starts_left = most_starts ? most_starts : INT64_MAX};
    s->cycle++;
    mr_plans_reset(&s->backfill->plans);
    for (size_t i = 0; i < s->cluster->partition_count; i++)
        s->partitions[i].tried = 0;
    mr_queue_refresh(s);
    mr_queue_entry entry;
    for (size_t position = 0; !is_over(&c) && mr_queue_at(s, position, &entry); position++) {
        uint32_t job;
        while ((job = mr_entry_job(s, &entry)) != MR_NONE && try_job(&c, job, &entry))
            continue;
    }
}

void mr_free_backfill_scratch(mr_sched *s)
{
    if (!s->backfill)
        return;
    mr_plans_clear(&s->backfill->plans);
    mr_releases_clear(&s->backfill->releases);
    free(s->backfill->unplanned);
}
