#include "engine/site_factors/cluster_state.h"

#include "engine/multifactor/rules.h"
#include "engine/site_factors/factor.h"
#include "util/array.h"

#include <stdlib.h>

static mr_cluster_state knowing_only_jobs(const char *reason)
{
    mr_cluster_state state = {.history_length = MR_UNLIMITED};
    for (mr_need need = 0; need < MR_NEED_COUNT; need++)
        state.unknown[need] = need == MR_NEED_GPU_TYPE ? NULL : reason;
    return state;
}

mr_cluster_state *mr_cluster_state_new(const char *reason, mr_error *err)
{
    mr_cluster_state *state = malloc(sizeof *state);
    if (state)
        *state = knowing_only_jobs(reason);
    else
        (void)mr_fail_memory(err);
    return state;
}

mr_cluster_state *mr_cluster_state_share(mr_cluster_state *state)
{
    state->shares++;
    return state;
}

void mr_cluster_state_free(mr_cluster_state *state)
{
    if (!state || state->shares--)
        return;
    if (state->free_host)
        state->free_host(state->host);
    mr_symbols_clear(&state->partition_names);
    mr_finished_jobs_clear(&state->history);
    free(state->partitions);
    free(state->maintenance);
    free(state);
}

uint32_t mr_cluster_state_add_partition(mr_cluster_state *state, const char *name, mr_error *err)
{
    if (MR_RESERVE(state->partitions, state->partition_capacity,
                   mr_symbols_end(&state->partition_names) + 1, err) < 0)
        return MR_NONE;
    return mr_symbols_keep(&state->partition_names, &name, err);
}

int mr_cluster_state_add_maintenance(mr_cluster_state *state, mr_maintenance span, mr_error *err)
{
    if (MR_RESERVE(state->maintenance, state->maintenance_capacity, state->maintenance_count + 1,
                   err) < 0)
        return -1;
    state->maintenance[state->maintenance_count++] = span;
    return 0;
}

void mr_cluster_state_forget_nodes(mr_cluster_state *state)
{
    state->gpus = state->used_gpus = 0;
    for (size_t i = 0; i < state->partition_capacity; i++)
        state->partitions[i] = (mr_partition_use){0};
}

void mr_count_node_in_cluster(mr_cluster_state *state, const mr_node_use *node)
{
    state->gpus += node->gpus;
    state->used_gpus += node->used_gpus;
}

void mr_count_node_in_partition(mr_partition_use *partition, const mr_node_use *node)
{
    if (node->is_down)
        return;
    partition->idle_nodes += !node->used_cpus;
    partition->idle_cpus += MR_MAX(node->cpus - node->used_cpus, 0);
    partition->idle_gpus += MR_MAX(node->gpus - node->used_gpus, 0);
}

void mr_cluster_state_refresh(mr_cluster_state *state, mr_needs needs, mr_time now)
{
    if (mr_has_need(needs, MR_NEED_MACHINE) && state->count_nodes)
        state->count_nodes(state->host, state);
    if (!mr_has_need(needs, MR_NEED_MAINTENANCE))
        return;
    for (size_t i = 0; i < state->partition_capacity; i++)
        state->partitions[i].next_maintenance = MR_NEVER;
    for (size_t i = 0; i < state->maintenance_count; i++) {
        const mr_maintenance *span = &state->maintenance[i];
        mr_time *next = &state->partitions[span->partition].next_maintenance;
        if (span->end > now)
            *next = MR_MIN(*next, span->start);
    }
}

/* ---- The state of a set of rules ------------------------------------------------------------- */

static mr_factors *factors_of(const mr_rules *rules)
{
    return mr_rules_factors((mr_rules *)rules);
}

mr_needs mr_rules_needs(const mr_rules *rules)
{
    const mr_factors *factors = factors_of(rules);
    mr_needs all = {0};
    for (size_t i = 0; i < factors->count; i++)
        all = mr_needs_union(all, factors->items[i]->scorer.needs);
    return all;
}

static int check_factor(const mr_factor *factor, const mr_cluster_state *state, mr_error *err)
{
    mr_needs needs = factor->scorer.needs;
    for (mr_need need = 0; need < MR_NEED_COUNT; need++) {
        if (mr_has_need(needs, need) && state->unknown[need])
            return mr_fail(err, MR_EPOLICY, "site factor '%s' needs '%s', but %s", factor->name,
                           mr_need_names[need], state->unknown[need]);
    }
    if (needs.window > state->history_length)
        return mr_fail(err, MR_EPOLICY,
                       "site factor '%s' needs %g hours of history, but there are only %g: capture "
                       "the snapshot with a longer --history, or shorten the window",
                       factor->name, (double)needs.window / 3600,
                       (double)state->history_length / 3600);
    return 0;
}

int mr_rules_check_needs(const mr_rules *rules, const mr_cluster_state *state, mr_error *err)
{
    const mr_factors *factors = factors_of(rules);
    mr_cluster_state none = knowing_only_jobs(
        "only the jobs are known here: use it on Slurm, on a snapshot of Slurm or in a replay");
    none.unknown[MR_NEED_BYPASSED] = NULL;
    for (size_t i = 0; i < factors->count; i++) {
        if (check_factor(factors->items[i], state ? state : &none, err) < 0)
            return -1;
    }
    return 0;
}

int mr_rules_set_cluster_state(const mr_rules *rules, mr_cluster_state *state, mr_error *err)
{
    mr_factors *factors = factors_of(rules);
    int result = mr_rules_check_needs(rules, state, err);
    for (size_t i = 0; result == 0 && i < factors->count; i++) {
        mr_time window = factors->items[i]->scorer.needs.window;
        if (window)
            result = mr_finished_jobs_add_window(&state->history, window, err);
    }
    mr_cluster_state_free(result == 0 ? factors->cluster_state : state);
    if (result == 0)
        factors->cluster_state = state;
    return result;
}

mr_cluster_state *mr_rules_cluster_state(const mr_rules *rules)
{
    return factors_of(rules)->cluster_state;
}
