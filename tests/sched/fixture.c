#include "tests/sched/fixture.h"

#include "tests/support/suite.h"

#include <stdio.h>

static mr_error err;

uint32_t add_nodes(mr_sched_cluster *cluster, uint32_t count, int32_t cpus, int32_t gpus)
{
    uint32_t first = (uint32_t)cluster->node_count;
    for (uint32_t i = first; i < first + count; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%u", i);
        mr_sched_node *node = mr_sched_add_node(cluster, name, &err);
        ck_assert_ptr_nonnull(node);
        node->resources = (mr_node_resources){1000 * cpus, cpus, {gpus}};
    }
    return first;
}

static void add_range(mr_node_list *list, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        assert_ok(mr_node_list_add(list, i, &err), &err);
}

mr_sched_partition *add_partition(mr_sched_cluster *cluster, const char *name, uint32_t first,
                                  uint32_t count)
{
    mr_sched_partition *partition = mr_sched_add_partition(cluster, name, &err);
    ck_assert_ptr_nonnull(partition);
    add_range(&partition->nodes, first, count);
    return partition;
}

mr_sched_reservation *add_reservation(mr_sched_cluster *cluster, const char *name, uint32_t first,
                                      uint32_t count, mr_time start, mr_time end)
{
    mr_sched_reservation *reservation = mr_sched_add_reservation(cluster, name, &err);
    ck_assert_ptr_nonnull(reservation);
    reservation->start = START + start;
    reservation->end = end == MR_NEVER ? end : START + end;
    add_range(&reservation->nodes, first, count);
    return reservation;
}

void add_qos_limit(mr_sched_cluster *cluster, const char *qos, mr_limit_scope scope,
                   mr_limit_resource resource, int64_t most)
{
    mr_sched_qos *owner = mr_sched_add_qos(cluster, qos, &err);
    ck_assert_ptr_nonnull(owner);
    mr_sched_limit limit = {"Limit", MR_OWNER_QOS, owner->name, "", scope, resource, .most = most};
    assert_ok(mr_sched_set_limit(&owner->limits, &limit, &err), &err);
}

mr_sched_job make_job(mr_time after_start, int64_t nodes, int64_t cpus, mr_time limit)
{
    mr_sched_job made = {.job = mr_job_defaults(), .run_time = limit};
    made.job.submit = START + after_start;
    made.job.nodes = nodes;
    made.job.cpus = cpus;
    made.job.time_limit = limit;
    made.job.user = "ann";
    made.job.account = "lab";
    made.job.qos = "normal";
    made.job.partitions = "main";
    return made;
}

static void set_tier(mr_rules *rules, const char *name, uint32_t tier)
{
    mr_partition partition = mr_partition_defaults();
    partition.name = name;
    partition.tier = tier;
    assert_ok(mr_rules_set_partition(rules, &partition, &err), &err);
}

mr_sched *begin_simulation(const mr_sched_cluster *cluster, const mr_sched_job *jobs, size_t count,
                           mr_sched_options options, uint32_t size_weight)
{
    mr_rules *rules = mr_rules_new(&err);
    ck_assert_ptr_nonnull(rules);
    mr_settings settings = mr_settings_defaults();
    settings.weights[MR_AGE] = 100000;
    settings.weights[MR_JOB_SIZE] = size_weight;
    settings.cluster_nodes = (int64_t)cluster->node_count;
    assert_ok(mr_rules_set_settings(rules, &settings, &err), &err);
    set_tier(rules, "high", 2);
    set_tier(rules, "low", 0);
    options.now = START;
    mr_sched *sched = mr_sched_new(cluster, rules, jobs, count, &options, &err);
    ck_assert_msg(sched, "%s", err.text);
    return sched;
}
