#include "engine/site_factors/peers.h"

#include "util/column.h"

#include <stdlib.h>

static int reserve_groups(mr_peers *peers, size_t count, mr_error *err)
{
    if (count <= peers->group_capacity)
        return 0;
    mr_peer_columns *columns = &peers->columns;
    size_t capacity = 2 * count;
    if (MR_GROW_ZEROED(columns->ready, capacity, err) < 0 ||
        MR_GROW_ZEROED(columns->running, capacity, err) < 0 ||
        MR_GROW_ZEROED(columns->running_cpus, capacity, err) < 0 ||
        MR_GROW_ZEROED(columns->running_gpus, capacity, err) < 0 ||
        MR_GROW_ZEROED(peers->passed, capacity, err) < 0)
        return -1;
    peers->group_capacity = capacity;
    return 0;
}

int mr_peers_grow(mr_peers *peers, uint32_t capacity, mr_error *err)
{
    if (MR_GROW_ZEROED(peers->columns.group, capacity, err) < 0 ||
        MR_GROW_ZEROED(peers->columns.rank, capacity, err) < 0)
        return -1;
    return reserve_groups(peers, 1, err);
}

void mr_peers_clear(mr_peers *peers)
{
    mr_column_free(peers->columns.group);
    mr_column_free(peers->columns.rank);
    mr_column_free(peers->columns.ready);
    mr_column_free(peers->columns.running);
    mr_column_free(peers->columns.running_cpus);
    mr_column_free(peers->columns.running_gpus);
    mr_column_free(peers->passed);
    mr_symbols_clear(&peers->groups);
}

static size_t key_length(const mr_peers *peers)
{
    return peers->field_count * sizeof(uint32_t);
}

int mr_peers_assign(mr_peers *peers, const mr_jobs *jobs, uint32_t slot, mr_error *err)
{
    uint32_t key[MR_PEER_FIELDS_MAX];
    for (size_t i = 0; i < peers->field_count; i++)
        key[i] = jobs->texts[peers->fields[i]].symbols[slot];
    size_t length = key_length(peers);
    uint32_t group = mr_symbols_find_bytes(&peers->groups, key, length);
    if (group == MR_NONE) {
        if (reserve_groups(peers, mr_symbols_end(&peers->groups) + 1, err) < 0)
            return -1;
        if ((group = mr_symbols_add_bytes(&peers->groups, key, length)) == MR_NONE)
            return mr_fail_memory(err);
    }
    peers->columns.group[slot] = group;
    return 0;
}

/* Fills `kept` with the groups that have jobs, in their order, and `renumbered` with their places.
 */
static int collect(const mr_peers *peers, const mr_jobs *jobs, mr_symbols *kept,
                   uint32_t *renumbered)
{
    for (uint32_t slot = 0; slot < jobs->end; slot++)
        renumbered[peers->columns.group[slot]] |= mr_jobs_is_live(jobs, slot);
    for (uint32_t group = 1; group <= peers->groups.count; group++) {
        if (renumbered[group])
            renumbered[group] = mr_symbols_add_bytes(kept, mr_symbols_text(&peers->groups, group),
                                                     key_length(peers));
        if (renumbered[group] == MR_NONE)
            return -1;
    }
    return 0;
}

static void move_counts(double *counts, const uint32_t *renumbered, size_t end)
{
    for (size_t group = 1; group < end; group++) {
        double count = counts[group];
        counts[group] = 0;
        if (renumbered[group])
            counts[renumbered[group]] = count;
    }
}

int mr_peers_collect_garbage(mr_peers *peers, const mr_jobs *jobs)
{
    mr_peer_columns *columns = &peers->columns;
    size_t end = mr_symbols_end(&peers->groups);
    mr_symbols kept = {0};
    uint32_t *renumbered = calloc(end, sizeof *renumbered);
    int result = renumbered ? collect(peers, jobs, &kept, renumbered) : -1;
    if (result == 0) {
        for (uint32_t slot = 0; slot < jobs->end; slot++)
            columns->group[slot] = renumbered[columns->group[slot]];
        move_counts(columns->ready, renumbered, end);
        move_counts(columns->running, renumbered, end);
        move_counts(columns->running_cpus, renumbered, end);
        move_counts(columns->running_gpus, renumbered, end);
        mr_symbols dropped = peers->groups;
        peers->groups = kept;
        kept = dropped;
    }
    mr_symbols_clear(&kept);
    free(renumbered);
    return result;
}

void mr_peers_rekey(mr_peers *peers, const mr_jobs *jobs, uint32_t column)
{
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (!mr_jobs_is_live(jobs, slot))
            continue;
        uint32_t key[MR_PEER_FIELDS_MAX], group = peers->columns.group[slot];
        memcpy(key, mr_symbols_text(&peers->groups, group), key_length(peers));
        for (size_t i = 0; i < peers->field_count; i++) {
            if (peers->fields[i] == column)
                key[i] = jobs->texts[column].symbols[slot];
        }
        mr_symbols_rewrite(&peers->groups, group, key, key_length(peers));
    }
    mr_symbols_rehash(&peers->groups, key_length(peers));
}

void mr_peers_move(mr_peers *peers, const mr_submit_order *fifo, uint32_t slot, mr_state from,
                   mr_state to)
{
    mr_peer_columns *columns = &peers->columns;
    uint32_t group = columns->group[slot];
    double running = (to == MR_RUNNING) - (from == MR_RUNNING);
    columns->ready[group] += (to == MR_READY) - (from == MR_READY);
    columns->running[group] += running;
    columns->running_cpus[group] += running * fifo->jobs->numbers[MR_NUMBER_CPUS][slot];
    columns->running_gpus[group] += running * fifo->jobs->numbers[MR_NUMBER_GPUS][slot];
    columns->rank[slot] = to == MR_READY ? columns->ready[group] : 0;
    if (to == MR_READY && !mr_submit_order_is_last(fifo, slot))
        peers->ranks_stale = true;
}

void mr_peers_rank(mr_peers *peers, mr_submit_order *fifo, const mr_sorter *sorter)
{
    mr_submit_order_compact(fifo, sorter);
    const uint32_t *group = peers->columns.group;
    uint32_t *passed = peers->passed;
    for (uint32_t i = 0; i < fifo->count; i++) {
        uint32_t slot = fifo->slots[i];
        if (mr_jobs_state(fifo->jobs, slot) == MR_READY)
            peers->columns.rank[slot] = ++passed[group[slot]];
    }
    if (mr_symbols_end(&peers->groups) <= (size_t)fifo->count * 16) {
        memset(passed, 0, mr_symbols_end(&peers->groups) * sizeof *passed);
    } else { /* A short queue must not pay for every group that there ever was. */
        for (uint32_t i = 0; i < fifo->count; i++)
            passed[group[fifo->slots[i]]] = 0;
    }
    peers->ranks_stale = false;
}
