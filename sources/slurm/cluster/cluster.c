#include "sources/slurm/cluster/cluster.h"

#include <stdlib.h>

void mr_cluster_clear(mr_cluster *cluster)
{
    for (size_t i = 0; i < cluster->partition_count; i++)
        free(cluster->partitions[i].shapes);
    free(cluster->partitions);
    free(cluster->qos);
    free(cluster->associations);
    mr_symbols_clear(&cluster->partition_names);
    mr_symbols_clear(&cluster->texts);
    *cluster = (mr_cluster){0};
}

int mr_cluster_keep(mr_cluster *cluster, const char **text, mr_error *err)
{
    return mr_symbols_keep(&cluster->texts, text, err) == MR_NONE ? -1 : 0;
}

mr_slurm_partition *mr_cluster_partition(const mr_cluster *cluster, const char *name, size_t length)
{
    uint32_t symbol = mr_symbols_find_bytes(&cluster->partition_names, name, length);
    return symbol && symbol != MR_NONE ? &cluster->partitions[symbol - 1] : NULL;
}

static int set_associations(const mr_cluster *cluster, mr_rules *rules, mr_error *err)
{
    for (size_t i = 0; i < cluster->association_count; i++) {
        if (mr_rules_set_association(rules, &cluster->associations[i].rule, err) < 0)
            return -1;
    }
    return 0;
}

int mr_cluster_rules(const mr_cluster *cluster, mr_rules *rules, mr_error *err)
{
    if (mr_rules_set_settings(rules, &cluster->settings, err) < 0)
        return -1;
    for (size_t i = 0; i < cluster->partition_count; i++) {
        if (mr_rules_set_partition(rules, &cluster->partitions[i].rule, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < cluster->qos_count; i++) {
        if (mr_rules_set_qos(rules, &cluster->qos[i], err) < 0)
            return -1;
    }
    /* Twice, because stated factors are kept only once the tree has stopped changing. */
    if (set_associations(cluster, rules, err) < 0)
        return -1;
    return set_associations(cluster, rules, err);
}
