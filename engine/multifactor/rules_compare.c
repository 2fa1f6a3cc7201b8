/* Tells whether new rules would change what is stored for a job. Between two polls of Slurm,
 * usually only the usage has changed, and then no job need be visited. */
#include "engine/fairshare/assoc_tree.h"
#include "engine/multifactor/rules_internal.h"

static bool are_settings_alike(const mr_settings *a, const mr_settings *b)
{
    return a->flags == b->flags && a->favor_small == b->favor_small &&
           a->cluster_nodes == b->cluster_nodes && a->cluster_cpus == b->cluster_cpus &&
           mr_same_text(a->tres_weights, b->tres_weights);
}

static bool are_partitions_alike(const mr_rules *a, const mr_rules *b)
{
    bool are_alike = mr_symbols_are_equal(&a->partition_names, &b->partition_names);
    for (uint32_t i = 0; are_alike && i < mr_rules_partition_count(a); i++) {
        const mr_partition *x = &a->partitions[i].given, *y = &b->partitions[i].given;
        are_alike = x->job_factor == y->job_factor && x->tier == y->tier &&
                    x->max_time == y->max_time && mr_same_text(x->tres, y->tres) &&
                    mr_same_text(x->billing_weights, y->billing_weights);
    }
    return are_alike;
}

static bool are_qos_alike(const mr_rules *a, const mr_rules *b)
{
    bool are_alike = mr_symbols_are_equal(&a->qos_names, &b->qos_names);
    for (uint32_t i = 1; are_alike && i < mr_rules_qos_count(a); i++)
        are_alike = a->qos[i].given.priority == b->qos[i].given.priority;
    return are_alike;
}

bool mr_rules_place_jobs_alike(const mr_rules *a, const mr_rules *b)
{
    return !a->has_queues && !b->has_queues && are_settings_alike(&a->settings, &b->settings) &&
           are_partitions_alike(a, b) && are_qos_alike(a, b) &&
           mr_symbols_are_equal(&a->shares->names, &b->shares->names) &&
           mr_symbols_are_equal(&a->shares->keys, &b->shares->keys);
}
