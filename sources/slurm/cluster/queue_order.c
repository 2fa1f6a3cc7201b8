#include "sources/slurm/cluster/queue_order.h"

static int allow_each(mr_slurm_order *order, const char *preemptors, const char *victims,
                      mr_error *err)
{
    MR_FOR_EACH_ITEM (preemptor, preemptors) {
        MR_FOR_EACH_ITEM (victim, victims) {
            if (mr_slurm_order_allow(order, preemptor, victim, err) < 0)
                return -1;
        }
    }
    return 0;
}

static bool preempts_by(const mr_cluster *cluster, const char *type)
{
    return strcasestr(mr_or_empty(cluster->preempt_type), type) != NULL;
}

/* For the order, a partition may preempt any that has a lower tier and shares a node with it. */
static int add_rules(mr_slurm_order *order, const mr_cluster *cluster, mr_error *err)
{
    int status = 0;
    for (size_t i = 0; i < cluster->partition_count && status == 0; i++) {
        const mr_partition *rule = &cluster->partitions[i].rule;
        status = mr_slurm_order_add_tier(order, rule->name, rule->tier, err);
    }
    if (preempts_by(cluster, "qos")) {
        for (size_t i = 0; i < cluster->preemptor_count && status == 0; i++)
            status =
                allow_each(order, cluster->preemptors[i].name, cluster->preemptors[i].value, err);
    } else if (preempts_by(cluster, "partition_prio")) {
        for (uint32_t symbol = 1; symbol <= cluster->overlaps.count && status == 0; symbol++) {
            const char *list = mr_symbols_text(&cluster->overlaps, symbol);
            status = allow_each(order, list, list, err);
        }
    }
    return status;
}

mr_slurm_order *mr_cluster_new_order(const mr_cluster *cluster, mr_error *err)
{
    mr_slurm_order *order = mr_slurm_order_new(
        preempts_by(cluster, "qos") ? MR_PREEMPT_BY_QOS : MR_PREEMPT_BY_PARTITION, err);
    if (order && add_rules(order, cluster, err) == 0)
        return order;
    mr_slurm_order_free(order);
    return NULL;
}
