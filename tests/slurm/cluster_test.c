/* The readers of Slurm's output, on strings and on samples from other sites and releases. */
#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/import/conf_file.h"
#include "sources/slurm/jobs/sprio.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

typedef int (*cluster_reader)(mr_cluster *cluster, mr_input *input, mr_error *err);

static mr_cluster cluster;
static mr_error err;

static void clear_cluster(void)
{
    mr_cluster_clear(&cluster);
}

static void read_from(cluster_reader reader, mr_input *input)
{
    ck_assert_msg(input, "%s", err.text);
    assert_ok(reader(&cluster, input, &err), &err);
    mr_input_close(input);
}

static void read_text(cluster_reader reader, const char *text)
{
    read_from(reader, mr_input_from_memory("text", text, strlen(text), &err));
}

static mr_input *sample(const char *name)
{
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", getenv("MOONRANK_TEST_DATA"), name);
    return mr_input_open(path, &err);
}

START_TEST(a_name_may_have_a_space)
{
    read_text(mr_read_slurm_partitions,
              "PartitionName=big mem MaxTime=1:00:00 PriorityJobFactor=3 PriorityTier=2 "
              "OverSubscribe=NO TotalCPUs=24 TotalNodes=2\n");
    ck_assert_ptr_nonnull(mr_cluster_partition(&cluster, "big mem", 7));
}
END_TEST

START_TEST(multiline_records_and_partitions_without_tres)
{
    read_text(mr_read_slurm_partitions,
              "PartitionName=old\r\n"
              "   MaxNodes=UNLIMITED MaxTime=1-00:00:00 MinNodes=0\r\n"
              "   PriorityJobFactor=3 PriorityTier=2 OverSubscribe=EXCLUSIVE\r\n"
              "   State=UP TotalCPUs=24 TotalNodes=2\r\n\r\n");
    read_text(
        mr_read_slurm_nodes,
        "NodeName=a CoresPerSocket=4 CPUTot=16 RealMemory=1000 Sockets=2 Partitions=old,hidden "
        "CfgTRES=cpu=16,gres/gpu=2 Reason=was CPUTot=99 [root]\n"
        "NodeName=b CoresPerSocket=4\n   CPUTot=8 RealMemory=500 Sockets=2 ThreadsPerCore=2\n"
        "   Partitions=old\n   CfgTRES=cpu=8\n");
    const mr_slurm_partition *old = mr_cluster_partition(&cluster, "old", 3);
    ck_assert_str_eq(old->rule.tres, "cpu=24,mem=1500,node=2,gres/gpu=2");
    ck_assert_int_eq(old->rule.max_time, 86400);
    ck_assert_int_eq(old->alloc_unit, MR_ALLOC_NODE);
    ck_assert_int_eq(old->shapes[0].cpus_per_core, 2);
    ck_assert_int_eq(old->shapes[1].cpus_per_core, 1);
    ck_assert_int_eq(cluster.settings.cluster_cpus, 24);
}
END_TEST

START_TEST(partitions_of_26_05_are_exclusive_by_a_key_of_their_own)
{
#define LIMITS " MaxTime=5 PriorityJobFactor=1 PriorityTier=1 TotalNodes=0 OverSubscribe=NO\n"
    read_text(mr_read_slurm_partitions,
              "PartitionName=a Exclusive=NO" LIMITS "PartitionName=b Exclusive=USER" LIMITS
              "PartitionName=c Exclusive=NODE" LIMITS "PartitionName=d Exclusive=TOPO" LIMITS);
    for (size_t i = 0; i < 4; i++)
        ck_assert_int_eq(cluster.partitions[i].alloc_unit, i < 2 ? MR_ALLOC_CPU : MR_ALLOC_NODE);
}
END_TEST

START_TEST(without_slurmdbd_a_new_release_has_no_age_either)
{
    read_text(mr_read_slurm_config,
              "AccountingStorageType = (null)\nPreemptType = (null)\nSLURM_VERSION = 25.11.7\n"
              "PriorityType = priority/multifactor\nPriorityCalcPeriod = 00:05:00\n"
              "PriorityDecayHalfLife = 7-00:00:00\nPriorityFavorSmall = no\nPriorityFlags = \n"
              "PriorityMaxAge = 7-00:00:00\nPriorityWeightAge = 1\nPriorityWeightFairShare = 2\n"
              "PriorityWeightJobSize = 3\nPriorityWeightPartition = 4\nPriorityWeightQOS = 5\n"
              "PriorityWeightTRES = (null)\n");
    ck_assert_uint_eq(cluster.settings.weights[MR_AGE], 0);
    ck_assert_uint_eq(cluster.settings.weights[MR_FAIRSHARE], 0);
    ck_assert_uint_eq(cluster.settings.weights[MR_JOB_SIZE], 3);
}
END_TEST

START_TEST(associations_are_of_this_cluster_and_in_order_of_id)
{
    cluster.name = "here";
    read_text(mr_read_slurm_associations,
              "Cluster|Account|User|Partition|Share|Priority|Par Name|ID|\n"
              "there|root|||1|||1|\n"
              "here|root|||1|||1|\n"
              "here|root|u|gpu|2147483647|5||9|\n"
              "here|root|u||4|||2|\n");
    read_text(mr_read_slurm_shares, "Account|User|RawUsage\nroot||30\n root|u|10\n root|u|20\n");
    ck_assert_uint_eq(cluster.association_count, 3);
    const mr_association *general = &cluster.associations[1].rule;
    const mr_association *on_gpu = &cluster.associations[2].rule;
    ck_assert_str_eq(on_gpu->partition, "gpu");
    ck_assert_int_eq(on_gpu->shares, MR_PARENT_SHARES);
    ck_assert_double_eq(on_gpu->usage, 10);
    ck_assert_double_eq(general->usage, 20);
    ck_assert_int_eq(general->priority, MR_UNSET);
}
END_TEST

START_TEST(samples_of_a_large_site)
{
    read_from(mr_read_slurm_config, sample("slurm-text/scontrol-config-gcm.txt"));
    read_from(mr_read_slurm_partitions, sample("slurm-text/scontrol-partition-gcm.txt"));
    read_from(mr_read_slurm_qos, sample("slurm-text/sacctmgr-qos-gcm.txt"));
    mr_rules *rules = mr_rules_new(&err);
    assert_ok(mr_cluster_rules(&cluster, rules, &err), &err);
    ck_assert_uint_eq(mr_rules_settings(rules)->weights[MR_FAIRSHARE], 250000);
    ck_assert_int_eq(mr_rules_settings(rules)->max_age, 7 * 86400);
    ck_assert_uint_eq(mr_rules_partition(rules, "partition2")->tier, 20);
    ck_assert_str_eq(mr_rules_partition(rules, "partition5")->billing_weights,
                     "cpu=2,mem=0.25G,gres/gpu=32");
    ck_assert_uint_eq(mr_rules_qos(rules, "normal3")->priority, 100);
    mr_rules_free(rules);
}
END_TEST

START_TEST(samples_of_other_releases)
{
    read_from(mr_read_slurm_partitions, sample("slurm-text/scontrol-partition-owens.txt"));
    ck_assert_uint_eq(cluster.partition_count, 15);
    ck_assert_uint_eq(mr_cluster_partition(&cluster, "debug", 5)->rule.job_factor, 5000);
    /* The nodes are another site's, so those of these partitions must not count as hidden. */
    mr_cluster_clear(&cluster);
    read_from(mr_read_slurm_nodes, sample("slurm-text/scontrol-node-24.11.txt"));
    ck_assert_int_eq(cluster.settings.cluster_nodes, 20);
    ck_assert_int_eq(cluster.settings.cluster_cpus, 640);
}
END_TEST

static int keep_first_priority(void *data, const mr_sprio_row *row, mr_error *error)
{
    (void)error;
    int64_t *first = data;
    *first = *first ? *first : row->priority;
    ck_assert_int_eq(row->kind, MR_SPRIO_FACTORS);
    return 0;
}

static const struct {
    const char *name;
    int64_t priority;
} outputs[] = {{"slurm-text/sprio-archer2.txt", 1049}, {"slurm-text/sprio-gcm.txt", 1000629}};

START_TEST(samples_of_sprio)
{
    int64_t first = 0;
    mr_input *input = sample(outputs[_i].name);
    assert_ok(mr_read_sprio(input, keep_first_priority, &first, &err), &err);
    ck_assert_int_eq(first, outputs[_i].priority);
    mr_input_close(input);
}
END_TEST

static int count_partitions(void *data, const mr_pair *pairs, size_t count, mr_error *error)
{
    (void)error;
    *(int *)data += count && strcasecmp(pairs->name, "PartitionName") == 0 &&
                    strcasecmp(pairs->value, "DEFAULT") != 0;
    return 0;
}

static const struct {
    const char *name;
    int partitions;
} confs[] = {
    {"slurm-conf/epcc-cirrus/slurm.conf", 11},
    {"slurm-conf/diku/slurm.conf", 8},
    {"slurm-conf/ucr-hpcc/slurm.conf", 13},
    {"slurm-conf/ub-hpc/slurm.conf", 4},
};

START_TEST(samples_of_slurm_conf)
{
    int partitions = 0;
    mr_slurm_conf_reader reader = {.line = count_partitions, .data = &partitions, .dir = "."};
    mr_input *input = sample(confs[_i].name);
    assert_ok(mr_read_slurm_conf(input, &reader, &err), &err);
    ck_assert_int_eq(partitions, confs[_i].partitions);
    mr_input_close(input);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clear_cluster);
    tcase_add_test(tests, a_name_may_have_a_space);
    tcase_add_test(tests, multiline_records_and_partitions_without_tres);
    tcase_add_test(tests, partitions_of_26_05_are_exclusive_by_a_key_of_their_own);
    tcase_add_test(tests, without_slurmdbd_a_new_release_has_no_age_either);
    tcase_add_test(tests, associations_are_of_this_cluster_and_in_order_of_id);
    const char *data = getenv("MOONRANK_TEST_DATA");
    if (!data || !*data) {
        puts("Skipped other sites' samples: MOONRANK_TEST_DATA is not set.");
        return;
    }
    tcase_add_test(tests, samples_of_a_large_site);
    tcase_add_test(tests, samples_of_other_releases);
    add_table_test(tests, samples_of_sprio, outputs);
    add_table_test(tests, samples_of_slurm_conf, confs);
}
