#include "engine/multifactor/tres.h"
#include "tests/engine/rules_fixture.h"
#include "tests/support/random.h"

#include <moonrank/engine.h>

#include <stdio.h>
#include <stdlib.h>

static mr_rule_indices standing_of(mr_rules *rules, const mr_job *job)
{
    uint32_t partition = mr_rules_partition_index(rules, job->partitions);
    return (mr_rule_indices){
        mr_shares_find(finalize(rules), job->account, job->user, job->partitions),
        mr_rules_qos_index(rules, job->qos), partition, partition};
}

static double factor(mr_rules *rules, const mr_job *job, mr_builtin which)
{
    double values[MR_BUILTIN_COUNT];
    mr_rule_indices standing = standing_of(rules, job);
    mr_fixed_factors(rules, job, &standing, values);
    return values[which];
}

#define RELATIVE MR_SMALL_RELATIVE_TO_TIME

/* On 4 nodes with 128 CPUs, in a partition whose limit is 8 minutes. */
static const struct {
    uint32_t flags;
    bool favor_small;
    int64_t nodes, cpus, placed_cpus;
    mr_time limit;
    double want;
} sizes[] = {
    {0, false, 1, 16, 0, 60, (0.25 + 0.125) / 2},
    {0, false, 1, 16, 32, 60, 0.25},
    {0, false, 2, 0, 0, 60, 0.5},
    {0, false, 40, 1280, 0, 60, 1},
    {0, true, 1, 16, 0, 60, (0.75 + 0.875) / 2},
    {0, true, 8, 8, 0, 60, 0.46875}, /* More nodes than there are: that term stops at 0. */
    {RELATIVE, false, 1, 64, 0, 120, 0.25},
    {RELATIVE, false, 2, 2, 0, 120, 0.25}, /* Two average nodes are 64 CPUs. */
    {RELATIVE, false, 1, 64, 0, 61, 0.25}, /* Limits round up to minutes. */
    {RELATIVE, false, 1, 64, 0, 0, 0.5},
    {RELATIVE, false, 1, 64, 0, MR_UNSET, 0.0625},
    {RELATIVE, false, 4, 128, 0, MR_UNLIMITED, 1 / 4294967295.0},
    {RELATIVE, true, 1, 64, 0, 120, 0.75},
    {RELATIVE, true, 40, 1280, 0, 60, 0},
};

START_TEST(job_size)
{
    mr_settings settings = mr_settings_defaults();
    settings.cluster_nodes = 4;
    settings.cluster_cpus = 128;
    settings.flags = sizes[_i].flags;
    settings.favor_small = sizes[_i].favor_small;
    mr_rules *rules = rules_with(settings);
    mr_partition partition = mr_partition_defaults();
    partition.name = "p";
    partition.max_time = 480;
    ck_assert_int_eq(mr_rules_set_partition(rules, &partition, NULL), 0);
    mr_job job = mr_job_defaults();
    job.partitions = "p";
    job.nodes = sizes[_i].nodes;
    job.cpus = sizes[_i].cpus;
    job.placed_cpus = sizes[_i].placed_cpus;
    job.time_limit = sizes[_i].limit;
    ck_assert_double_eq(factor(rules, &job, MR_JOB_SIZE), sizes[_i].want);

    settings.cluster_nodes = 0;
    set_settings(rules, settings);
    ck_assert_double_eq(factor(rules, &job, MR_JOB_SIZE), 0);
    mr_rules_free(rules);
}
END_TEST

static mr_job job_of_every_resource(void)
{
    mr_job job = mr_job_defaults();
    job.partitions = "p";
    job.nodes = 2;
    job.cpus = 16;
    job.memory = 8192;
    job.gpus = 2;
    job.tres = "cpu=999,gres/gpu:a100=1,license/x=3,bb/fast=2G";
    return job;
}

#define HELD "cpu=64,mem=0.50T,node=4,gres/gpu=8,gres/gpu:a100=2,license/x=12"

static const struct {
    const char *weights;
    const char *held;
    uint32_t flags;
    double want;
} resources[] = {
    {"CPU=1000", HELD, 0, 250},
    {"Mem=640", HELD, 0, 10},
    {"gres/GPU=100, GRES/gpu:A100=10", HELD, 0, 25 + 5},
    {"Node=-100,License/x=40", HELD, 0, -50 + 10},
    {"CPU=1,CPU=8", HELD, 0, 2},
    {"Billing=100", HELD, 0, 25},
    {"Billing=100", "billing=32", 0, 50},
    {"GRES/gpu=100,License/y=100", "cpu=64,gres/gpu=0", 0, 0},
    {"CPU=1000,Node=100,Mem=5", NULL, 0, 125 + 25}, /* By the cluster's 8 nodes and 128 CPUs. */
    {"CPU=3,Mem=2G,BB/fast=.5G", HELD, MR_NO_NORMAL_TRES, 48 + 16 + 1},
    {"Mem=2M,License/y=7", NULL, MR_NO_NORMAL_TRES, 16384},
};

START_TEST(tres)
{
    mr_settings settings = mr_settings_defaults();
    settings.cluster_nodes = 8;
    settings.cluster_cpus = 128;
    settings.flags = resources[_i].flags;
    settings.tres_weights = resources[_i].weights;
    mr_rules *rules = rules_with(settings);
    set_partition(rules, "p", 1, resources[_i].held, NULL);
    mr_job job = job_of_every_resource();
    job.placed_cpus = 64; /* Counts for job size alone. */
    ck_assert_double_eq(factor(rules, &job, MR_TRES), resources[_i].want);
    mr_rules_free(rules);
}
END_TEST

START_TEST(weights_are_read_as_strtod_reads_them)
{
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        char text[64];
        int places = 1 + (int)random_below(&seed, 8);
        snprintf(text, sizeof text, "cpu=%.*f", places,
                 random_below(&seed, 2000000000) / 977.0 - 1e6);
        mr_tres_weights weights;
        ck_assert_int_eq(mr_tres_parse_weights(text, &weights, NULL), 0);
        ck_assert_double_eq(weights.items[0].value, strtod(text + 4, NULL));
        free(weights.items);
    }
}
END_TEST

static const struct {
    const char *weights;
    uint32_t flags;
    double usage_factor;
    double want;
} bills[] = {
    {NULL, 0, 1, 16},
    {NULL, 0, 0, 0},
    {"CPU=1,Mem=0.25G,GRES/gpu=10,License/x=2", 0, 1.5, (16 + 2 + 20 + 6) * 1.5},
    {"CPU=1,Mem=0.25G,GRES/gpu=10,License/x=2", MR_MAX_TRES, 1, 20 + 6},
    {"CPU=1,GRES/gpu:a100=30", MR_MAX_TRES, 1, 30},
    {"CPU=-1", 0, 1, 0},
};

START_TEST(charge_rate)
{
    mr_settings settings = mr_settings_defaults();
    settings.flags = bills[_i].flags;
    mr_rules *rules = rules_with(settings);
    set_partition(rules, "p", 1, NULL, bills[_i].weights);
    set_qos(rules, "q", 0, bills[_i].usage_factor);
    mr_job job = job_of_every_resource();
    job.qos = "q";
    mr_rule_indices standing = standing_of(rules, &job);
    ck_assert_double_eq(mr_charge_rate(rules, &job, &standing), bills[_i].want);
    mr_rules_free(rules);
}
END_TEST

static const struct {
    uint32_t flags;
    double assoc, partition, qos;
} levels[] = {
    {0, 0.75, 0.25, 0.5},
    {MR_NO_NORMAL_ASSOC, 30, 0.25, 0.5},
    {MR_NO_NORMAL_PART, 0.75, 10, 0.5},
    {MR_NO_NORMAL_QOS, 0.75, 0.25, 5},
};

START_TEST(levels_are_divided_by_the_highest)
{
    mr_settings settings = mr_settings_defaults();
    settings.flags = levels[_i].flags;
    mr_rules *rules = rules_with(settings);
    set_partition(rules, "p", 10, NULL, NULL);
    set_partition(rules, "top", 40, NULL, NULL);
    set_qos(rules, "q", 5, 1);
    set_qos(rules, "top", 10, 1);
    mr_association science = an_account("science", NULL, 1);
    mr_association top = a_user("top", "root", 1, 0);
    science.priority = 30;
    top.priority = 40;
    set_association(rules, science);
    set_association(rules, top);
    set_association(rules, an_account("physics", "science", 1));
    set_association(rules, a_user("heir", "physics", 1, 0));

    mr_job job = mr_job_defaults();
    job.partitions = job.qos = job.account = job.user = "unknown";
    for (mr_builtin which = MR_ASSOC; which < MR_BUILTIN_COUNT; which++)
        ck_assert(which == MR_FAIRSHARE || factor(rules, &job, which) == 0);
    job.partitions = "p";
    job.qos = "q";
    job.account = "physics";
    job.user = "heir";
    ck_assert_double_eq(factor(rules, &job, MR_ASSOC), levels[_i].assoc);
    ck_assert_double_eq(factor(rules, &job, MR_PARTITION), levels[_i].partition);
    ck_assert_double_eq(factor(rules, &job, MR_QOS), levels[_i].qos);

    set_partition(rules, "p", 0, NULL, NULL);
    set_partition(rules, "top", 0, NULL, NULL);
    ck_assert_double_eq(factor(rules, &job, MR_PARTITION), 0);
    mr_rules_free(rules);
}
END_TEST

/* ---- Through the engine ------------------------------------------------------------------- */

static mr_rules *two_partitions_and_qos(uint32_t high, uint32_t low)
{
    mr_settings settings = mr_settings_defaults();
    settings.weights[MR_PARTITION] = 900;
    settings.weights[MR_QOS] = 2000;
    mr_rules *rules = rules_with(settings);
    set_partition(rules, "small", 1, NULL, NULL);
    set_partition(rules, "large", 9, NULL, NULL);
    set_qos(rules, "high", high, 1);
    set_qos(rules, "low", low, 1);
    return rules;
}

static uint32_t priority_in(mr_engine *engine, const char *partition)
{
    const mr_explanation *why = mr_explain(engine, "1", partition, NULL);
    ck_assert_ptr_nonnull(why);
    return why->priority;
}

static const struct {
    const char *partitions;
    const char *qos;
    int64_t nice;
    uint32_t small, large;
} sums[] = {
    {"small,large", "", 0, 100, 900},         {"large,small", "", 0, 100, 900},
    {"small,large", "low", -100, 1200, 2000}, {"small,large", "", 150, 1, 750},
    {"small,large", "low", 2147483645, 1, 1},
};

START_TEST(each_partition_has_its_own_sum)
{
    mr_engine *engine = mr_engine_new(two_partitions_and_qos(10, 5), NULL);
    mr_job job = mr_job_defaults();
    job.id = "1";
    job.submit = 1;
    job.partitions = sums[_i].partitions;
    job.qos = sums[_i].qos;
    job.nice = sums[_i].nice;
    ck_assert_int_eq(mr_submit(engine, &job, 1, NULL), 0);
    for (int round = 0; round < 2; round++) {
        ck_assert_uint_eq(priority_in(engine, "small"), sums[_i].small);
        ck_assert_uint_eq(priority_in(engine, "large"), sums[_i].large);
        ck_assert_uint_eq(mr_get_counters(engine)->nready, 1);
        mr_pass(engine, 2);
    }
    mr_engine_free(engine);
}
END_TEST

START_TEST(a_reload_leaves_no_stale_qos_factor)
{
    mr_engine *engine = mr_engine_new(two_partitions_and_qos(10, 5), NULL);
    mr_job job = mr_job_defaults();
    job.id = "1";
    job.submit = 1;
    job.partitions = "small";
    job.qos = "high";
    ck_assert_int_eq(mr_submit(engine, &job, 1, NULL), 0);
    ck_assert_uint_eq(priority_in(engine, NULL), 2100);
    ck_assert_int_eq(mr_reload(engine, two_partitions_and_qos(0, 0), 2, NULL), 0);
    ck_assert_uint_eq(priority_in(engine, NULL), 100);
    mr_engine_free(engine);
}
END_TEST

START_TEST(a_job_with_unreadable_resources_is_rejected)
{
    mr_error err;
    mr_engine *engine = mr_engine_new(NULL, NULL);
    mr_job job = mr_job_defaults();
    job.id = "1";
    job.tres = "license/x=1,gres/gpu:a100:2";
    ck_assert_int_eq(mr_submit(engine, &job, 1, &err), -1);
    assert_contains(err.text, "tres: bad resource 'gres/gpu:a100:2'");
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    add_table_test(tests, job_size, sizes);
    add_table_test(tests, tres, resources);
    tcase_add_test(tests, weights_are_read_as_strtod_reads_them);
    add_table_test(tests, charge_rate, bills);
    add_table_test(tests, levels_are_divided_by_the_highest, levels);
    add_table_test(tests, each_partition_has_its_own_sum, sums);
    tcase_add_test(tests, a_reload_leaves_no_stale_qos_factor);
    tcase_add_test(tests, a_job_with_unreadable_resources_is_rejected);
}
