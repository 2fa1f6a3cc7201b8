#include "sched/cluster/node_use.h"

#include <stdlib.h>

/* Adds the reservation to each partition that has one of its nodes. `is_reserved` is scratch. */
static int add_maintenance(const mr_sched_cluster *cluster, const mr_sched_reservation *reservation,
                           bool *is_reserved, mr_cluster_state *state, mr_error *err)
{
    memset(is_reserved, 0, cluster->node_count * sizeof *is_reserved);
    for (size_t i = 0; i < reservation->nodes.count; i++)
        is_reserved[reservation->nodes.items[i]] = true;
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const mr_sched_partition *partition = &cluster->partitions[i];
        bool overlaps = false;
        for (size_t k = 0; !overlaps && k < partition->nodes.count; k++)
            overlaps = is_reserved[partition->nodes.items[k]];
        mr_maintenance span = {mr_symbols_find(&state->partition_names, partition->name),
                               reservation->start, reservation->end};
        if (overlaps && mr_cluster_state_add_maintenance(state, span, err) < 0)
            return -1;
    }
    return 0;
}

int mr_describe_partitions(const mr_sched_cluster *cluster, mr_cluster_state *state, mr_error *err)
{
    for (size_t i = 0; i < cluster->partition_count; i++) {
        if (mr_cluster_state_add_partition(state, cluster->partitions[i].name, err) == MR_NONE)
            return -1;
    }
    state->maintenance_count = 0;
    state->unknown[MR_NEED_MAINTENANCE] =
        cluster->lacks_reservations
            ? "the snapshot has no reservations.txt: take one with moonrank slurm capture"
            : NULL;
    bool *is_reserved = calloc(cluster->node_count + 1, sizeof *is_reserved);
    int result = is_reserved ? 0 : mr_fail_memory(err);
    for (size_t i = 0; is_reserved && result == 0 && i < cluster->reservation_count; i++) {
        const mr_sched_reservation *reservation = &cluster->reservations[i];
        if (reservation->is_maintenance && reservation->end > reservation->start)
            result = add_maintenance(cluster, reservation, is_reserved, state, err);
    }
    free(is_reserved);
    return result;
}

mr_node_use mr_idle_node_use(const mr_sched_node *node)
{
    mr_sched_totals totals = {0};
    mr_sched_add_up(&totals, &node->resources, 1);
    return (mr_node_use){.cpus = totals.cpus, .gpus = totals.gpus};
}

void mr_add_allocation_to_use(mr_allocation allocation, mr_node_use *use)
{
    for (size_t i = 0; i < allocation.count; i++) {
        const mr_node_share *share = &allocation.shares[i];
        mr_sched_totals each = {0};
        mr_sched_add_up(&each, &share->each, 1);
        for (uint32_t node = share->first; node < share->first + share->count; node++) {
            use[node].used_cpus += each.cpus;
            use[node].used_gpus += each.gpus;
        }
    }
}

void mr_count_nodes(const mr_sched_cluster *cluster, const mr_node_use *use,
                    mr_cluster_state *state)
{
    mr_cluster_state_forget_nodes(state);
    for (size_t node = 0; node < cluster->node_count; node++) {
        if (!cluster->nodes[node].is_removed)
            mr_count_node_in_cluster(state, &use[node]);
    }
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const mr_sched_partition *partition = &cluster->partitions[i];
        mr_partition_use *totals =
            &state->partitions[mr_symbols_find(&state->partition_names, partition->name)];
        for (size_t k = 0; k < partition->nodes.count; k++) {
            uint32_t node = partition->nodes.items[k];
            if (!cluster->nodes[node].is_removed)
                mr_count_node_in_partition(totals, &use[node]);
        }
    }
}
