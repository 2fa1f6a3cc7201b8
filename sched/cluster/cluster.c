#include "sched/cluster/cluster.h"

#include "util/array.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

mr_sched_cluster mr_sched_cluster_defaults(void)
{
    return (mr_sched_cluster){.parameters = mr_sched_parameter_defaults(),
                              .preempt_pause = 40,
                              .overrun = 30,
                              .requeues = true,
                              .tracks_memory = true,
                              .enforces_limits = true};
}

void mr_sched_cluster_clear(mr_sched_cluster *cluster)
{
    for (size_t i = 0; i < cluster->partition_count; i++) {
        free(cluster->partitions[i].nodes.items);
        free(cluster->partitions[i].limits.items);
    }
    for (size_t i = 0; i < cluster->qos_count; i++)
        free(cluster->qos[i].limits.items);
    for (size_t i = 0; i < cluster->association_count; i++)
        free(cluster->associations[i].limits.items);
    for (size_t i = 0; i < cluster->reservation_count; i++)
        free(cluster->reservations[i].nodes.items);
    free(cluster->nodes);
    free(cluster->partitions);
    free(cluster->qos);
    free(cluster->associations);
    free(cluster->reservations);
    mr_symbols_clear(&cluster->strings);
    mr_symbols_clear(&cluster->node_names);
    mr_symbols_clear(&cluster->partition_names);
    mr_symbols_clear(&cluster->qos_names);
    mr_symbols_clear(&cluster->association_names);
    *cluster = (mr_sched_cluster){0};
}

int mr_sched_keep(mr_sched_cluster *cluster, const char **string, mr_error *err)
{
    return mr_symbols_keep(&cluster->strings, string, err) == MR_NONE ? -1 : 0;
}

/* Interns `*name`, and returns its index, or MR_NONE on failure. */
static uint32_t add_name(mr_symbols *names, const char **name, mr_error *err)
{
    uint32_t symbol = mr_symbols_keep(names, name, err);
    if (!symbol)
        mr_set_error(err, MR_EINVAL, "a name is empty");
    return symbol && symbol != MR_NONE ? symbol - 1 : MR_NONE;
}

mr_sched_node *mr_sched_add_node(mr_sched_cluster *cluster, const char *name, mr_error *err)
{
    if (MR_RESERVE(cluster->nodes, cluster->node_capacity, cluster->node_count + 1, err) < 0)
        return NULL;
    uint32_t index = add_name(&cluster->node_names, &name, err);
    if (index == cluster->node_count)
        cluster->nodes[cluster->node_count++] =
            (mr_sched_node){.name = name, .features = "", .cpus_per_unit = 1, .weight = 1};
    return index == MR_NONE ? NULL : &cluster->nodes[index];
}

mr_sched_partition *mr_sched_add_partition(mr_sched_cluster *cluster, const char *name,
                                           mr_error *err)
{
    size_t count = cluster->partition_count;
    if (MR_RESERVE(cluster->partitions, cluster->partition_capacity, count + 1, err) < 0)
        return NULL;
    uint32_t index = add_name(&cluster->partition_names, &name, err);
    if (index == count)
        cluster->partitions[cluster->partition_count++] =
            (mr_sched_partition){.name = name, .qos = "", .down_from = MR_NEVER};
    return index == MR_NONE ? NULL : &cluster->partitions[index];
}

mr_sched_qos *mr_sched_add_qos(mr_sched_cluster *cluster, const char *name, mr_error *err)
{
    if (MR_RESERVE(cluster->qos, cluster->qos_capacity, cluster->qos_count + 1, err) < 0)
        return NULL;
    uint32_t index = add_name(&cluster->qos_names, &name, err);
    if (index == cluster->qos_count)
        cluster->qos[cluster->qos_count++] = (mr_sched_qos){.name = name, .preempts = ""};
    return index == MR_NONE ? NULL : &cluster->qos[index];
}

typedef struct {
    char text[768];
} association_name;

static association_name name_association(const char *account, const char *user,
                                         const char *partition)
{
    association_name name;
    snprintf(name.text, sizeof name.text, "%.250s|%.250s|%.250s", mr_or_empty(account),
             mr_or_empty(user), mr_or_empty(partition));
    return name;
}

mr_sched_association *mr_sched_add_association(mr_sched_cluster *cluster, const char *account,
                                               const char *user, const char *partition,
                                               mr_error *err)
{
    size_t count = cluster->association_count;
    association_name key = name_association(account, user, partition);
    const char *name = key.text;
    if (MR_RESERVE(cluster->associations, cluster->association_capacity, count + 1, err) < 0 ||
        mr_sched_keep(cluster, &account, err) < 0 || mr_sched_keep(cluster, &user, err) < 0)
        return NULL;
    uint32_t index = add_name(&cluster->association_names, &name, err);
    const char *top = strcmp(account, "root") == 0 ? "" : "root";
    if (index == count)
        cluster->associations[cluster->association_count++] = (mr_sched_association){
            .account = account, .user = user, .parent = *user ? account : top};
    return index == MR_NONE ? NULL : &cluster->associations[index];
}

mr_sched_reservation *mr_sched_add_reservation(mr_sched_cluster *cluster, const char *name,
                                               mr_error *err)
{
    size_t count = cluster->reservation_count;
    if (MR_RESERVE(cluster->reservations, cluster->reservation_capacity, count + 1, err) < 0 ||
        mr_sched_keep(cluster, &name, err) < 0)
        return NULL;
    cluster->reservations[count] = (mr_sched_reservation){.name = name, .end = MR_NEVER};
    return &cluster->reservations[cluster->reservation_count++];
}

int mr_node_list_add(mr_node_list *list, uint32_t node, mr_error *err)
{
    if (MR_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    list->items[list->count++] = node;
    return 0;
}

uint32_t mr_sched_index(const mr_symbols *names, const char *name, size_t length)
{
    uint32_t symbol = mr_symbols_find_bytes(names, name, length);
    return symbol && symbol != MR_NONE ? symbol - 1 : MR_NONE;
}

const mr_sched_qos *mr_sched_find_qos(const mr_sched_cluster *cluster, const char *name)
{
    name = mr_or_empty(name);
    uint32_t index = mr_sched_index(&cluster->qos_names, name, strlen(name));
    return index == MR_NONE ? NULL : &cluster->qos[index];
}

const mr_sched_association *mr_sched_find_association(const mr_sched_cluster *cluster,
                                                      const char *account, const char *user,
                                                      const char *partition)
{
    association_name name = name_association(account, user, partition);
    uint32_t index = mr_sched_index(&cluster->association_names, name.text, strlen(name.text));
    return index == MR_NONE ? NULL : &cluster->associations[index];
}

const mr_sched_association *mr_sched_parent(const mr_sched_cluster *cluster,
                                            const mr_sched_association *association)
{
    return mr_sched_find_association(cluster, association->parent, NULL, NULL);
}

void mr_sched_add_up(mr_sched_totals *totals, const mr_node_resources *resources, int64_t count)
{
    totals->nodes += count;
    totals->cpus += count * resources->cpus;
    totals->memory += count * resources->memory;
    for (size_t i = 0; i < MR_GPU_TYPES_MAX; i++)
        totals->gpus += count * resources->gpus[i];
}

mr_sched_totals mr_sched_cluster_totals(const mr_sched_cluster *cluster)
{
    mr_sched_totals totals = {0};
    for (size_t i = 0; i < cluster->node_count; i++)
        mr_sched_add_up(&totals, &cluster->nodes[i].resources, !cluster->nodes[i].is_removed);
    return totals;
}
