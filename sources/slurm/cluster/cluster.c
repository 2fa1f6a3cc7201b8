#include "sources/slurm/cluster/cluster.h"

#include "util/array.h"

#include <stdlib.h>

void mr_cluster_reset(mr_cluster *cluster)
{
    for (size_t i = 0; i < cluster->partition_count; i++)
        free(cluster->partitions[i].shapes);
    mr_symbols_clear(&cluster->partition_names);
    cluster->partition_count = cluster->association_count = 0;
}

void mr_cluster_clear(mr_cluster *cluster)
{
    mr_cluster_reset(cluster);
    free(cluster->partitions);
    free(cluster->qos);
    free(cluster->preemptors);
    mr_symbols_clear(&cluster->overlaps);
    free(cluster->associations);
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

int mr_cluster_add_association(mr_cluster *cluster, mr_slurm_association *association,
                               mr_error *err)
{
    mr_association *rule = &association->rule;
    if (mr_cluster_keep(cluster, &rule->account, err) < 0 ||
        mr_cluster_keep(cluster, &rule->user, err) < 0 ||
        mr_cluster_keep(cluster, &rule->partition, err) < 0 ||
        mr_cluster_keep(cluster, &rule->parent, err) < 0 ||
        MR_RESERVE(cluster->associations, cluster->association_capacity,
                   cluster->association_count + 1, err) < 0)
        return -1;
    cluster->associations[cluster->association_count++] = *association;
    return 0;
}

static int by_id(const void *left, const void *right)
{
    const mr_slurm_association *a = left, *b = right;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

void mr_cluster_sort_associations(mr_cluster *cluster)
{
    if (cluster->association_count)
        qsort(cluster->associations, cluster->association_count, sizeof *cluster->associations,
              by_id);
}

static int set_associations(const mr_cluster *cluster, mr_rules *rules, bool only_stated,
                            mr_error *err)
{
    for (size_t i = 0; i < cluster->association_count; i++) {
        const mr_association *rule = &cluster->associations[i].rule;
        if ((!only_stated || rule->stated_factor >= 0) &&
            mr_rules_set_association(rules, rule, err) < 0)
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
    if (set_associations(cluster, rules, false, err) < 0)
        return -1;
    /* The rules forget stated factors whenever the tree changes, so set those again. */
    return set_associations(cluster, rules, true, err);
}

mr_rules *mr_cluster_new_rules(const mr_cluster *cluster, mr_error *err)
{
    mr_rules *rules = mr_rules_new(err);
    if (rules && mr_cluster_rules(cluster, rules, err) == 0)
        return rules;
    mr_rules_free(rules);
    return NULL;
}
