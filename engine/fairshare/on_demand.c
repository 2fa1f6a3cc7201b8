#include "engine/fairshare/on_demand.h"

#include "engine/fairshare/assoc_tree.h"

#include <stdlib.h>

struct mr_on_demand {
    uint64_t update;       /* Counts the updates. */
    uint64_t *computed_in; /* By association: the last update in which it was computed. */
    uint32_t *path;        /* Scratch, for the ancestors of one association. */
    mr_usage_order *order; /* NULL unless the algorithm is Fair Tree. */
    bool has_sums;         /* This and the next are about the last update. */
    bool has_all_factors;
};

int mr_shares_compute_on_demand(mr_shares *shares, mr_error *err)
{
    if (shares->on_demand || !mr_shares_configured(shares))
        return 0;
    mr_on_demand *state = calloc(1, sizeof *state);
    if (!state || !(state->computed_in = calloc(shares->count + 1, sizeof *state->computed_in)) ||
        !(state->path = calloc(shares->count, sizeof *state->path)) ||
        (shares->settings.fairshare == MR_FAIR_TREE &&
         !(state->order = mr_usage_order_new(shares)))) {
        mr_on_demand_free(state);
        return mr_fail_memory(err);
    }
    shares->on_demand = state;
    return 0;
}

void mr_on_demand_free(mr_on_demand *state)
{
    if (!state)
        return;
    mr_usage_order_free(state->order);
    free(state->computed_in);
    free(state->path);
    free(state);
}

mr_usage_order *mr_on_demand_begin_update(mr_on_demand *state, double kept)
{
    if (!state)
        return NULL;
    state->update++;
    state->has_sums = state->has_all_factors = false;
    return state->order && mr_usage_order_decay(state->order, kept) ? state->order : NULL;
}

static void require_sums(mr_shares *tree)
{
    mr_on_demand *state = tree->on_demand;
    if (!state || !state->has_sums)
        mr_sum_usage(tree);
    if (state)
        state->has_sums = true;
}

void mr_compute_all_factors(mr_shares *tree)
{
    require_sums(tree);
    if (tree->settings.fairshare == MR_FAIR_TREE)
        mr_fair_tree(tree);
    else
        mr_fair_classic(tree);
    if (tree->on_demand)
        tree->on_demand->has_all_factors = true;
}

static void compute_fair_tree(mr_shares *tree, uint32_t user)
{
    mr_on_demand *state = tree->on_demand;
    if (!mr_usage_order_is_valid(state->order)) {
        require_sums(tree);
        mr_usage_order_sort(state->order);
    }
    uint32_t above = mr_usage_order_users_above(state->order, user);
    if (above == MR_NONE)
        mr_compute_all_factors(tree);
    else
        tree->factors[user] = (tree->users - above) / (double)tree->users;
    state->computed_in[user] = state->update;
}

static void compute_classic(mr_shares *tree, uint32_t user)
{
    mr_on_demand *state = tree->on_demand;
    require_sums(tree);
    size_t length = 0;
    for (uint32_t index = user; index != MR_ROOT && state->computed_in[index] != state->update;
         index = tree->nodes[index].fs_parent) {
        state->computed_in[index] = state->update;
        state->path[length++] = index;
    }
    while (length > 0)
        mr_fair_classic_node(tree, state->path[--length]);
}

void mr_shares_require(mr_shares *shares, const uint32_t *associations, const uint32_t *slots,
                       uint32_t count)
{
    const mr_on_demand *state = shares->on_demand;
    for (uint32_t i = 0; state && !state->has_all_factors && i < count; i++) {
        uint32_t user = associations[slots[i]];
        if (!user || state->computed_in[user] == state->update)
            continue;
        if (state->order)
            compute_fair_tree(shares, user);
        else
            compute_classic(shares, user);
    }
}
