#include "sched/passes/plans.h"

#include "util/array.h"

#include <stdlib.h>

void mr_plans_reset(mr_plans *plans)
{
    plans->count = plans->boundaries = 0;
}

void mr_plans_clear(mr_plans *plans)
{
    free(plans->items);
    *plans = (mr_plans){0};
}

/* Returns the index of the first plan that ends after `time`. */
static size_t first_after(const mr_plans *plans, mr_time time)
{
    size_t low = 0;
    for (size_t left = plans->count; left > 1; left -= left / 2)
        low += plans->items[low + left / 2].end <= time ? left / 2 : 0;
    return low + (plans->count && plans->items[low].end <= time);
}

static bool is_boundary(const mr_plans *plans, mr_time time)
{
    for (size_t i = first_after(plans, time - 1); i < plans->count; i++) {
        if (plans->items[i].start == time || plans->items[i].end == time)
            return true;
    }
    return false;
}

/* Returns the plan with these times, which has no nodes if it is new, or NULL after a failure. */
static mr_node_plan *plan_at(mr_sched *s, mr_plans *plans, mr_time start, mr_time end)
{
    size_t at = first_after(plans, end - 1);
    for (; at < plans->count && plans->items[at].end == end; at++) {
        if (plans->items[at].start == start)
            return &plans->items[at];
    }
    if (MR_RESERVE(plans->items, plans->capacity, plans->count + 1, mr_sched_error(s)) < 0)
        return NULL;
    mr_node_set nodes = {plans->items[plans->count].words, s->usable.size};
    if (!nodes.words && !(nodes = mr_sched_new_set(s)).words)
        return NULL;
    mr_nodes_empty(nodes);
    plans->boundaries += (size_t)!is_boundary(plans, start) + !is_boundary(plans, end);
    mr_node_plan *plan = &plans->items[at];
    memmove(plan + 1, plan, (plans->count++ - at) * sizeof *plan);
    *plan = (mr_node_plan){start, end, .words = nodes.words};
    return plan;
}

bool mr_plans_add(mr_sched *s, mr_plans *plans, mr_time start, mr_time end, mr_allocation nodes)
{
    mr_node_plan *plan = plan_at(s, plans, start, end);
    if (!plan)
        return false;
    mr_nodes_put_allocation((mr_node_set){.words = plan->words}, nodes, true);
    plan->any_node = nodes.shares[0].first;
    return true;
}

mr_later_plans mr_plans_after(const mr_plans *plans, mr_time time)
{
    if (!plans->count)
        return (mr_later_plans){0};
    return (mr_later_plans){plans->items + first_after(plans, time), plans->items + plans->count};
}

void mr_withdraw_planned(mr_sched *s, mr_later_plans plans, mr_time time)
{
    const uint64_t *sets[64];
    for (const mr_node_plan *plan = plans.first; plan != plans.end;) {
        size_t count = 0;
        for (; plan != plans.end && count < MR_COUNT(sets); plan++) {
            sets[count] = plan->words;
            count += plan->start <= time;
        }
        s->occupancy.loops->subtract_all(s->usable.words, s->usable.size, sets, count);
    }
}

mr_time mr_next_plan_end(mr_later_plans plans, mr_node_set nodes)
{
    for (const mr_node_plan *plan = plans.first; plan != plans.end; plan++) {
        if (mr_nodes_has(nodes, plan->any_node) ||
            mr_nodes_overlap((mr_node_set){plan->words, nodes.size}, nodes))
            return plan->end;
    }
    return MR_NEVER;
}

bool mr_clashes_with_plan(const mr_plans *plans, mr_time start, mr_time end, mr_time after,
                          mr_allocation nodes)
{
    for (size_t i = first_after(plans, MR_MAX(start, after)); i < plans->count; i++) {
        const mr_node_plan *plan = &plans->items[i];
        if (plan->start > after && plan->start < end &&
            mr_nodes_touch((mr_node_set){.words = plan->words}, nodes))
            return true;
    }
    return false;
}
