#include "sources/slurm/plugin/cluster_config.h"

#include "util/array.h"
#include "util/hash.h"

#include <stdlib.h>

void mr_cluster_config_clear(mr_cluster_config *outline)
{
    free(outline->partitions);
    free(outline->associations);
    mr_symbols_clear(&outline->texts);
}

static void shape(mr_cluster_config *outline, int64_t number)
{
    outline->shape = mr_hash_mix(outline->shape ^ (uint64_t)number, 0x9e3779b97f4a7c15U) + 1;
}

static void keep(mr_cluster_config *outline, const char **text)
{
    uint32_t symbol = mr_symbols_keep(&outline->texts, text, NULL);
    outline->is_cut_short |= symbol == MR_NONE;
    shape(outline, symbol);
}

void mr_cluster_config_begin(mr_cluster_config *outline, const mr_settings *settings)
{
    outline->is_known = true;
    outline->is_cut_short = false;
    outline->settings = *settings;
    outline->partition_count = outline->association_count = 0;
    outline->shape = 1;
    shape(outline, settings->flags);
    shape(outline, settings->cluster_nodes);
    shape(outline, settings->cluster_cpus);
}

void mr_cluster_config_add_partition(mr_cluster_config *outline, mr_partition partition)
{
    keep(outline, &partition.name);
    shape(outline, partition.tier);
    shape(outline, partition.max_time);
    if (MR_RESERVE(outline->partitions, outline->partition_capacity, outline->partition_count + 1,
                   NULL) < 0)
        outline->is_cut_short = true;
    else
        outline->partitions[outline->partition_count++] = partition;
}

void mr_cluster_config_add_association(mr_cluster_config *outline, uint32_t id,
                                       mr_association association)
{
    keep(outline, &association.account);
    keep(outline, &association.user);
    keep(outline, &association.partition);
    keep(outline, &association.parent);
    shape(outline, id);
    if (MR_RESERVE(outline->associations, outline->association_capacity,
                   outline->association_count + 1, NULL) < 0)
        outline->is_cut_short = true;
    else
        outline->associations[outline->association_count++] =
            (mr_cluster_config_association){association, id};
}

static int by_id(const void *a, const void *b)
{
    uint32_t first = ((const mr_cluster_config_association *)a)->id;
    uint32_t second = ((const mr_cluster_config_association *)b)->id;
    return (first > second) - (first < second);
}

int mr_cluster_config_apply(mr_cluster_config *outline, mr_rules *rules, mr_error *err)
{
    if (outline->is_cut_short)
        return mr_fail_memory(err);
    for (size_t i = 0; i < outline->partition_count; i++) {
        if (mr_rules_set_partition(rules, &outline->partitions[i], err) < 0)
            return -1;
    }
    if (outline->association_count) /* Their order breaks Fair Tree's ties. */
        qsort(outline->associations, outline->association_count, sizeof *outline->associations,
              by_id);
    for (size_t i = 0; i < outline->association_count; i++) {
        if (mr_rules_set_association(rules, &outline->associations[i].rule, err) < 0)
            return -1;
    }
    return mr_rules_set_settings(rules, &outline->settings, err);
}
