#include "sched/passes/preemption.h"

#include "sched/jobs/lifecycle.h"
#include "sched/jobs/limits.h"
#include "sched/nodes/node_choice.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <stdlib.h>

/* A running job that could be preempted. Those with the lowest keys go first. */
typedef struct mr_victim {
    int64_t keys[2];
    uint32_t job;
    mr_allocation allocation;
} victim;

bool mr_qos_preempts(const mr_sched_qos *qos, const mr_sched_qos *other)
{
    return qos && other && qos != other && *qos->preempts &&
           mr_position_in_list(qos->preempts, other->name) != SIZE_MAX;
}

mr_preempt_terms mr_preempt_terms_of(const mr_sched *s, const mr_sched_request *request)
{
    const mr_sched_qos *qos = request->class_info->qos;
    if (s->cluster->preempt_type == MR_PREEMPT_TYPE_QOS)
        return qos ? qos->preemption : (mr_preempt_terms){0};
    return s->cluster->partitions[request->partition].preemption;
}

bool mr_may_have_victims(const mr_sched *s, const mr_sched_request *request)
{
    const mr_sched_qos *qos = request->class_info->qos;
    bool is_by_qos = s->cluster->preempt_type == MR_PREEMPT_TYPE_QOS;
    if (s->cluster->preempt_type == MR_PREEMPT_TYPE_NONE || (is_by_qos && !(qos && *qos->preempts)))
        return false;
    for (size_t i = 0; i < s->cluster->partition_count; i++) {
        const mr_partition_state *other = &s->partitions[i];
        if (other->preemptible &&
            (is_by_qos || other->tier < s->partitions[request->partition].tier))
            return true;
    }
    return false;
}

bool mr_may_preempt(const mr_sched *s, const mr_sched_request *request,
                    const mr_running_job *running)
{
    const mr_sched_request *other = running->request;
    if (s->now < running->preemptible_from)
        return false;
    if (s->cluster->preempt_type == MR_PREEMPT_TYPE_QOS)
        return mr_qos_preempts(request->class_info->qos, other->class_info->qos);
    return s->partitions[other->partition].tier < s->partitions[request->partition].tier;
}

static size_t list_candidates(mr_sched *s, const mr_sched_request *request, mr_node_set usable)
{
    if (!mr_may_have_victims(s, request) ||
        MR_RESERVE(s->victims, s->victim_capacity, s->running_count + 1, mr_sched_error(s)) < 0)
        return 0;
    size_t count = 0;
    s->work += s->running_count;
    for (size_t i = 0; i < s->running_count; i++) {
        const mr_running_job *running = &s->running[i];
        if (mr_may_preempt(s, request, running) && mr_nodes_touch(usable, running->allocation))
            s->victims[count++] = (victim){.job = running->job, .allocation = running->allocation};
    }
    return count;
}

size_t mr_vacate_victims(mr_sched *s, const mr_sched_request *request, mr_node_set usable)
{
    size_t count = list_candidates(s, request, usable);
    for (size_t i = 0; i < count; i++)
        mr_vacate(&s->occupancy, s->victims[i].allocation);
    return count;
}

void mr_restore_victims(mr_sched *s, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mr_occupy(&s->occupancy, s->victims[i].allocation);
}

static int compare_victims(const void *left, const void *right)
{
    const victim *a = left, *b = right;
    for (size_t i = 0; i < MR_COUNT(a->keys); i++) {
        if (a->keys[i] != b->keys[i])
            return a->keys[i] < b->keys[i] ? -1 : 1;
    }
    return (a->job > b->job) - (a->job < b->job);
}

static int64_t rank_of(const mr_sched *s, const mr_sched_request *request)
{
    if (s->cluster->preempt_type == MR_PREEMPT_TYPE_PARTITION)
        return s->partitions[request->partition].tier;
    const mr_qos *qos = mr_rules_qos(mr_engine_rules(s->engine), request->class_info->qos->name);
    return qos ? qos->priority : 0;
}

static void rank_candidates(mr_sched *s, size_t count)
{
    for (victim *candidate = s->victims; candidate < s->victims + count; candidate++) {
        const mr_job_state *state = &s->states[candidate->job];
        candidate->keys[0] = s->parameters->preempt_youngest_first ? -state->outcome.start
                                                                   : rank_of(s, state->running_as);
        candidate->keys[1] = mr_allocation_totals(candidate->allocation).nodes;
    }
    qsort(s->victims, count, sizeof *s->victims, compare_victims);
}

/* Returns how many candidates, from the first on, must go, or 0 if all are not enough. The nodes
 * that the job would then get are left in s->marked. */
static size_t shortest_prefix(mr_sched *s, const mr_demand *demand, mr_node_set usable,
                              size_t count)
{
    size_t gone = 0;
    bool fits = false;
    while (gone < count && !fits) {
        mr_vacate(&s->occupancy, s->victims[gone++].allocation);
        fits = mr_choose_nodes(&s->occupancy, demand, usable, &s->chosen);
    }
    mr_restore_victims(s, gone);
    mr_nodes_empty(s->marked);
    mr_nodes_put_allocation(s->marked, s->chosen, true);
    return fits ? gone : 0;
}

static int64_t count_marked(const mr_sched *s, mr_allocation allocation)
{
    int64_t count = 0;
    for (size_t i = 0; i < allocation.count; i++) {
        for (uint32_t k = 0; k < allocation.shares[i].count; k++)
            count += mr_nodes_has(s->marked, allocation.shares[i].first + k);
    }
    return count;
}

/* Puts first the job that completed the fit, and then those with the most of the chosen nodes. */
static void reorder_prefix(mr_sched *s, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        victim *candidate = &s->victims[i];
        candidate->keys[0] = i + 1 == count ? INT64_MIN : -count_marked(s, candidate->allocation);
        candidate->keys[1] = (int64_t)i;
    }
    qsort(s->victims, count, sizeof *s->victims, compare_victims);
}

void mr_preempt_for(mr_sched *s, uint32_t job, const mr_sched_request *request, mr_node_set usable)
{
    size_t count = s->now < s->states[job].may_preempt_at ? 0 : list_candidates(s, request, usable);
    if (!count)
        return;
    rank_candidates(s, count);
    if (!(count = shortest_prefix(s, &request->demand, usable, count)))
        return;
    reorder_prefix(s, count);
    count = shortest_prefix(s, &request->demand, usable, count);
    if (mr_find_breach(s, request, &s->chosen).binding)
        return;
    for (size_t i = 0; i < count; i++) {
        if (mr_nodes_touch(s->marked, s->victims[i].allocation))
            mr_preempt_job(s, s->victims[i].job);
    }
    s->states[job].may_preempt_at = s->now + s->cluster->preempt_pause;
}
