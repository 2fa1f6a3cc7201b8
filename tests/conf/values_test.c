/* What a good file sets, on new rules and over rules that are already filled. */
#include "tests/conf/fixture.h"

#include <stdio.h>
#include <stdlib.h>

static const char cluster[] =
    "version: 1\n"
    "priority:\n"
    "  calc_period: 90s\n"
    "  max_age: 3-12\n"
    "  decay_half_life: 1:30:00\n"
    "  fairshare: classic\n"
    "  dampening: 3\n"
    "  favor_small: yes\n"
    "  flags: [accrue_always]\n"
    "  weights: {age: 1, assoc: 2, fairshare: 1e6, job_size: 010, partition: 5, qos: 4294967295}\n"
    "  tres_weights: CPU=1000,GRES/gpu=6000\n"
    "cluster: {nodes: 100, cpus: 3200}\n"
    "partitions:\n"
    "  - {name: batch, job_factor: 10, tier: 2, max_time: 2d, tres: 'cpu=8,mem=4G',\n"
    "     billing_weights: CPU=2}\n"
    "  - {name: plain}\n"
    "qos: [{name: high, priority: 100, usage_factor: 0.5}]\n"
    "accounts:\n"
    "  - name: physics\n"
    "    parent: science\n"
    "    shares: 40\n"
    "    priority: 7\n"
    "    usage: 5000\n"
    "    users:\n"
    "      - {name: u1, shares: 2, usage: 1200.5, priority: 9}\n"
    "      - {name: u1, partition: batch, shares: parent}\n"
    "  - {name: science}\n";

START_TEST(settings_are_stored)
{
    mr_rules *rules = load(NULL, cluster);
    const mr_settings *settings = mr_rules_settings(rules);
    ck_assert_int_eq(settings->calc_period, 90);
    ck_assert_int_eq(settings->max_age, 302400);
    ck_assert_int_eq(settings->decay_half_life, 5400);
    ck_assert_int_eq(settings->fairshare, MR_CLASSIC);
    ck_assert_uint_eq(settings->dampening, 3);
    ck_assert(settings->favor_small);
    ck_assert_uint_eq(settings->flags, MR_ACCRUE_ALWAYS);
    static const uint32_t weights[] = {1, 2, 1000000, 10, 5, UINT32_MAX};
    ck_assert_mem_eq(settings->weights, weights, sizeof weights);
    ck_assert_str_eq(settings->tres_weights, "CPU=1000,GRES/gpu=6000");
    ck_assert_int_eq(settings->cluster_nodes, 100);
    ck_assert_int_eq(settings->cluster_cpus, 3200);
    ck_assert_str_eq(notes, "");
    mr_rules_free(rules);
}
END_TEST

START_TEST(partitions_and_qos_are_stored)
{
    mr_rules *rules = load(NULL, cluster);
    const mr_partition *batch = mr_rules_partition(rules, "batch");
    ck_assert_uint_eq(batch->job_factor, 10);
    ck_assert_uint_eq(batch->tier, 2);
    ck_assert_int_eq(batch->max_time, 172800);
    ck_assert_str_eq(batch->tres, "cpu=8,mem=4G");
    ck_assert_str_eq(batch->billing_weights, "CPU=2");
    ck_assert_uint_eq(mr_rules_partition(rules, "plain")->tier, 1);
    ck_assert_int_eq(mr_rules_partition(rules, "plain")->max_time, MR_UNLIMITED);
    ck_assert_uint_eq(mr_rules_qos(rules, "high")->priority, 100);
    ck_assert_double_eq(mr_rules_qos(rules, "high")->usage_factor, 0.5);
    mr_rules_free(rules);
}
END_TEST

START_TEST(accounts_are_stored)
{
    mr_rules *rules = load(NULL, cluster);
    const mr_association *account = mr_rules_association(rules, "physics", NULL, NULL);
    ck_assert_str_eq(account->parent, "science");
    ck_assert_int_eq(account->shares, 40);
    ck_assert_int_eq(account->priority, 7);
    ck_assert_double_eq(account->usage, 5000);
    const mr_association *user = mr_rules_association(rules, "physics", "u1", NULL);
    ck_assert_int_eq(user->shares, 2);
    ck_assert_int_eq(user->priority, 9);
    ck_assert_double_eq(user->usage, 1200.5);
    user = mr_rules_association(rules, "physics", "u1", "batch");
    ck_assert_int_eq(user->shares, MR_PARENT_SHARES);
    ck_assert_int_eq(user->priority, MR_UNSET);
    mr_rules_free(rules);
}
END_TEST

START_TEST(a_file_overrides_only_the_keys_that_it_gives)
{
    mr_rules *rules =
        load(load(NULL, cluster), "priority: {weights: {age: 0}, flags: [], favor_small: false}\n"
                                  "partitions: [{name: batch, job_factor: 50}]\n"
                                  "qos: [{name: high, priority: 0}]\n"
                                  "accounts:\n"
                                  "  - {name: physics, users: [{name: u1, shares: 8}]}\n");
    const mr_settings *settings = mr_rules_settings(rules);
    ck_assert_uint_eq(settings->weights[MR_AGE], 0);
    ck_assert_uint_eq(settings->weights[MR_ASSOC], 2);
    ck_assert_uint_eq(settings->flags, 0);
    ck_assert(!settings->favor_small);
    ck_assert_int_eq(settings->fairshare, MR_CLASSIC);
    ck_assert_str_eq(settings->tres_weights, "CPU=1000,GRES/gpu=6000");
    ck_assert_uint_eq(mr_rules_partition(rules, "batch")->job_factor, 50);
    ck_assert_str_eq(mr_rules_partition(rules, "batch")->tres, "cpu=8,mem=4G");
    ck_assert_ptr_nonnull(mr_rules_partition(rules, "plain"));
    ck_assert_uint_eq(mr_rules_qos(rules, "high")->priority, 0);
    ck_assert_double_eq(mr_rules_qos(rules, "high")->usage_factor, 0.5);
    ck_assert_str_eq(mr_rules_association(rules, "physics", NULL, NULL)->parent, "science");
    ck_assert_int_eq(mr_rules_association(rules, "physics", "u1", NULL)->shares, 8);
    ck_assert_double_eq(mr_rules_association(rules, "physics", "u1", NULL)->usage, 1200.5);
    ck_assert_str_eq(notes, "");
    mr_rules_free(rules);
}
END_TEST

START_TEST(a_name_that_overrides_nothing_gets_a_note)
{
    mr_rules_free(load(load(NULL, cluster), "partitions: [{name: bacth}]\n"
                                            "qos: [{name: High}]\n"
                                            "accounts: [{name: physic, parent: science},\n"
                                            "  {name: physics, users: [{name: ul}]}]\n"));
    assert_contains(notes, "site.yaml:1: the cluster has no partition 'bacth'");
    assert_contains(notes, "site.yaml:2: the cluster has no QOS 'High'");
    assert_contains(notes, "site.yaml:3: the cluster has no account 'physic'");
    assert_contains(notes, "site.yaml:4: the cluster has no such association for the user 'ul'");
}
END_TEST

START_TEST(a_cycle_through_the_old_rules_is_found)
{
    mr_error err;
    mr_rules *rules = load(NULL, cluster);
    ck_assert_int_eq(try_load(rules, "accounts:\n- {name: science, parent: physics}\n", &err), -1);
    assert_contains(err.text, "site.yaml:2: parent: 'physics' makes a cycle");
    mr_rules_free(rules);
}
END_TEST

static const struct {
    const char *priority;
    uint32_t flags;
    mr_fairshare fairshare;
    const char *note;
} flag_cases[] = {
    {"flags: [Accrue_Always, MAX_TRES]", MR_ACCRUE_ALWAYS | MR_MAX_TRES, MR_FAIR_TREE, NULL},
    {"flags: SMALL_RELATIVE_TO_TIME,NO_FAIR_TREE", MR_SMALL_RELATIVE_TO_TIME, MR_CLASSIC, NULL},
    {"flags: [depth_oblivious, no_fair_tree]", 0, MR_DEPTH_OBLIVIOUS, NULL},
    {"flags: no_fair_tree\n  fairshare: depth_oblivious", 0, MR_DEPTH_OBLIVIOUS, NULL},
    {"flags: no_normal_all",
     MR_NO_NORMAL_ASSOC | MR_NO_NORMAL_PART | MR_NO_NORMAL_QOS | MR_NO_NORMAL_TRES, MR_FAIR_TREE,
     NULL},
    {"flags: [incr_only]", 0, MR_FAIR_TREE, "site.yaml:2: the flag INCR_ONLY has no effect"},
};

START_TEST(flags_mean_what_they_do_in_slurm)
{
    char yaml[200];
    snprintf(yaml, sizeof yaml, "priority:\n  %s\n", flag_cases[_i].priority);
    mr_rules *rules = load(NULL, yaml);
    ck_assert_uint_eq(mr_rules_settings(rules)->flags, flag_cases[_i].flags);
    ck_assert_int_eq(mr_rules_settings(rules)->fairshare, flag_cases[_i].fairshare);
    if (flag_cases[_i].note)
        assert_contains(notes, flag_cases[_i].note);
    else
        ck_assert_str_eq(notes, "");
    mr_rules_free(rules);
}
END_TEST

static const char *const spellings[] = {
    "cluster:\n  nodes: 12",
    "\xEF\xBB\xBF"
    "cluster:\r\n  nodes: 12\r\n",
    "---\ncluster:\n  nodes:\t12   # twelve\n...\n",
    "cluster: {nodes: '12'}\n---\n",
    "{\"cluster\": {\"nodes\": 12.0}}",
    "priority:\n  # max_age: 1d\npartitions:\nqos: []\nweb: ~\ncluster: {nodes: 12}\naccounts: "
    "null",
    "accounts: [{name: a, users: }]\npriority: {weights: {}}\ncluster: {nodes: 12}\n",
};

START_TEST(a_file_may_be_saved_in_many_ways)
{
    mr_rules *rules = load(NULL, spellings[_i]);
    ck_assert_int_eq(mr_rules_settings(rules)->cluster_nodes, 12);
    mr_rules_free(rules);
}
END_TEST

static const char *const empty_files[] = {"", "# Nothing yet.\n", "---\n"};

START_TEST(an_empty_file_changes_nothing_and_says_so)
{
    mr_rules *rules = load(load(NULL, cluster), empty_files[_i]);
    ck_assert_int_eq(mr_rules_settings(rules)->calc_period, 90);
    ck_assert_str_eq(notes, "site.yaml: the file sets nothing\n");
    mr_rules_free(rules);
}
END_TEST

START_TEST(the_web_section_is_kept)
{
    mr_error err;
    write_text(CONFIG_PATH, "web: {listen: '[::1]:0'}");
    mr_config *config = mr_config_read(CONFIG_PATH, &err);
    ck_assert_msg(config != NULL, "%s", err.text);
    ck_assert_str_eq(mr_config_web(config)->options.listen, "[::1]:0");
    mr_config_free(config);
}
END_TEST

void add_tests(TCase *tests)
{
    add_scratch_directory(tests);
    tcase_add_test(tests, settings_are_stored);
    tcase_add_test(tests, partitions_and_qos_are_stored);
    tcase_add_test(tests, accounts_are_stored);
    tcase_add_test(tests, a_file_overrides_only_the_keys_that_it_gives);
    tcase_add_test(tests, a_name_that_overrides_nothing_gets_a_note);
    tcase_add_test(tests, a_cycle_through_the_old_rules_is_found);
    add_table_test(tests, flags_mean_what_they_do_in_slurm, flag_cases);
    add_table_test(tests, a_file_may_be_saved_in_many_ways, spellings);
    add_table_test(tests, an_empty_file_changes_nothing_and_says_so, empty_files);
    tcase_add_test(tests, the_web_section_is_kept);
}
