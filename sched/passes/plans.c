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
    free(plans->words);
    *plans = (mr_plans){0};
}

/* Returns the index of the first plan that ends after `time`. */
static size_t first_after(const mr_plans *plans, mr_time time)
{
    size_t low = 0;
    for (size_t high = plans->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (plans->items[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_boundary(const mr_plans *plans, mr_time time)
{
    for (size_t i = first_after(plans, time - 1); i < plans->count; i++) {
        if (plans->items[i].start == time || plans->items[i].end == time)
            return true;
    }
    return false;
}

/* Returns the plan with these times, which has no nodes if it is new, or NULL on failure. */
static mr_node_plan *plan_at(mr_plans *plans, mr_time start, mr_time end, size_t set_size,
                             mr_error *err)
{
    size_t at = first_after(plans, end - 1), offset = plans->count * set_size;
    for (; at < plans->count && plans->items[at].end == end; at++) {
        if (plans->items[at].start == start)
            return &plans->items[at];
    }
    if (MR_RESERVE(plans->items, plans->capacity, plans->count + 1, err) < 0 ||
        MR_RESERVE(plans->words, plans->word_capacity, offset + set_size, err) < 0)
        return NULL;
    plans->boundaries += (size_t)!is_boundary(plans, start) + !is_boundary(plans, end);
    mr_nodes_empty((mr_node_set){plans->words + offset, set_size});
    mr_node_plan *plan = &plans->items[at];
    memmove(plan + 1, plan, (plans->count++ - at) * sizeof *plan);
    *plan = (mr_node_plan){start, end, offset, .first_word = MR_NONE};
    return plan;
}

int mr_plans_add(mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes, mr_error *err)
{
    mr_node_plan *plan = plan_at(plans, start, end, nodes.size, err);
    for (uint32_t word = 0; plan && word < nodes.size; word++) {
        if (!nodes.words[word])
            continue;
        plans->words[plan->offset + word] |= nodes.words[word];
        plan->first_word = MR_MIN(plan->first_word, word);
        plan->end_word = MR_MAX(plan->end_word, word + 1);
    }
    return plan ? 0 : -1;
}

static bool holds_any(const mr_plans *plans, const mr_node_plan *plan, mr_node_set nodes)
{
    for (uint32_t word = plan->first_word; word < plan->end_word; word++) {
        if (plans->words[plan->offset + word] & nodes.words[word])
            return true;
    }
    return false;
}

static void remove_words(uint64_t *restrict from, const uint64_t *restrict held, size_t first,
                         size_t end)
{
    for (size_t word = first; word < end; word++)
        from[word] &= ~held[word];
}

void mr_withdraw_planned(const mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes)
{
    for (size_t i = first_after(plans, start), count = plans->count; i < count; i++) {
        const mr_node_plan *plan = &plans->items[i];
        if (plan->start <= end)
            remove_words(nodes.words, plans->words + plan->offset, plan->first_word,
                         plan->end_word);
    }
}

mr_time mr_next_plan_end(const mr_plans *plans, mr_time time, mr_node_set nodes)
{
    for (size_t i = first_after(plans, time); i < plans->count; i++) {
        if (holds_any(plans, &plans->items[i], nodes))
            return plans->items[i].end;
    }
    return MR_NEVER;
}

bool mr_clashes_with_plan(const mr_plans *plans, mr_time start, mr_time end, mr_node_set nodes)
{
    for (size_t i = first_after(plans, start); i < plans->count; i++) {
        if (plans->items[i].start < end && holds_any(plans, &plans->items[i], nodes))
            return true;
    }
    return false;
}
