#include "sched/passes/plans.h"

#include "util/array.h"

#include <stdlib.h>

void mr_plans_reset(mr_plans *plans)
{
    plans->count = plans->share_count = plans->boundaries = 0;
}

void mr_plans_clear(mr_plans *plans)
{
    free(plans->items);
    free(plans->shares);
    *plans = (mr_plans){0};
}

static bool is_boundary(const mr_plans *plans, mr_time time)
{
    for (size_t i = 0; i < plans->count; i++) {
        if (plans->items[i].start == time || plans->items[i].end == time)
            return true;
    }
    return false;
}

int mr_plans_add(mr_plans *plans, mr_time start, mr_time end, mr_allocation nodes, mr_error *err)
{
    if (MR_RESERVE(plans->items, plans->capacity, plans->count + 1, err) < 0 ||
        MR_RESERVE(plans->shares, plans->share_capacity, plans->share_count + nodes.count, err) < 0)
        return -1;
    plans->boundaries += (size_t)!is_boundary(plans, start) + !is_boundary(plans, end);
    plans->items[plans->count++] = (mr_node_plan){start, end, plans->share_count, nodes.count};
    memcpy(plans->shares + plans->share_count, nodes.shares, nodes.count * sizeof *nodes.shares);
    plans->share_count += nodes.count;
    return 0;
}

static mr_allocation nodes_of(const mr_plans *plans, const mr_node_plan *plan)
{
    return (mr_allocation){plans->shares + plan->first_share, plan->share_count};
}

void mr_withdraw_planned(const mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes)
{
    for (size_t i = 0; i < plans->count; i++) {
        const mr_node_plan *plan = &plans->items[i];
        if (plan->end > start && plan->start <= end)
            mr_nodes_put_allocation(nodes, nodes_of(plans, plan), false);
    }
}

mr_time mr_next_plan_end(const mr_plans *plans, mr_time time, mr_node_set nodes)
{
    mr_time next = MR_NEVER;
    for (size_t i = 0; i < plans->count; i++) {
        const mr_node_plan *plan = &plans->items[i];
        if (plan->end > time && plan->end < next && mr_nodes_touch(nodes, nodes_of(plans, plan)))
            next = plan->end;
    }
    return next;
}

bool mr_clashes_with_plan(const mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes)
{
    for (size_t i = 0; i < plans->count; i++) {
        const mr_node_plan *plan = &plans->items[i];
        if (plan->end > start && plan->start < end && mr_nodes_touch(nodes, nodes_of(plans, plan)))
            return true;
    }
    return false;
}
