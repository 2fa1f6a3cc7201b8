/* A bad file gets one line of text with the place, the value and what was expected. */
#include "tests/conf/fixture.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *yaml;
    int line;
    const char *value;
    const char *advice;
} cases[] = {
    /* YAML itself. */
    {"version: 1\npriority:\n\tmax_age: 1d\n", 3, "'max_age: 1d'", "use spaces"},
    {"priority:\n  max_age: 1d\n calc_period: 1m\n", 3, "'calc_period: 1m'", "not valid YAML"},
    {"version: 1\nweb: {listen: \"a:1}\n\n\n", 2, "listen", "not valid YAML"},
    {"version: 1\nqos: [{name: caf\xE9}]\n", 2, "", "UTF-8"},
    {"version: 1\rqos: [{name: caf\xE9}]\r", 2, "", "UTF-8"},
    {"version: 1\rpriority:\r\tmax_age: 1d\r", 3, "'max_age: 1d'", "use spaces"},
    {"version: 1\r\npriority:\r\n\tmax_age: 1d\r\n", 3, "'max_age: 1d'", "use spaces"},
    {"# a\xE2\x80\xA8priority:\n\tmax_age: 1d\nweb: {}\n", 3, "'max_age: 1d'", "use spaces"},
    {"qos:\n- &a {name: a}\n- *a\n", 3, "'*a'", "write the value out"},
    {"cluster:\n  nodes: !include x\n", 2, "'!include'", "remove it"},
    {"version: 1\n---\ncluster: {}\n", 3, "second document", "only one"},
    {"qos:\n- name: \"a\\0b\"\n", 2, "'a'", "NUL"},
    {"version: 1\n[a]: 1\n", 2, "used as a key", "expected a name"},
    {"\nweb: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", 2, "nest", "at most 32"},
    {"version:\xC2\xA0"
     "1\npriority:\n  max_age: 1d\n",
     1, "'version:", "no-break space"},
    {"priority:\n\xC2\xA0\xC2\xA0max_age: 1d\n", 2, "max_age'", "no-break space"},
    {"qos:\n- name: a\n   priority: 1\n", 3, "'priority: 1'", "check the indentation"},
    /* Keys. */
    {"version: 1\n\npriorty:\n  max_age: 1d\n", 3, "'priorty'", "did you mean 'priority'?"},
    {"priority:\n  weights:\n    age: 1\n    jobsize: 2\n", 4, "'jobsize'", "'job_size'?"},
    {"priority:\nmax_age: 1d\n", 2, "'max_age'", "it is a key of priority"},
    {"cluster:\n  racks: 1\n", 2, "'racks'", "one of nodes, cpus"},
    {"site_factors:\n- policy: xfactor\n  min_time: 1m\n", 3, "'min_time'", "under 'params'"},
    {"site_factors:\n- policy: xfactor\n  cap: 1\n", 3, "'cap'", "under 'params'"},
    {"cluster: {cpus: 3,200}\n", 1, "after '3'", "quotes"},
    {"cluster:\n  cpus: 1\n  nodes: 1\n  cpus: 2\n", 4, "'cpus'", "already on line 2"},
    {"site_factors:\n- policy: xfactor\n  params:\n    a: 1\n    a: 2\n", 5, "'a'", "line 4"},
    {"qos:\n- name: a\n- priority: 1\n", 3, "qos", "needs a 'name'"},
    /* Shapes. */
    {"PriorityWeightAge=1000\n", 1, "'PriorityWeightAge=1000'", "'key: value'"},
    {"priority:\n  max_age:7d\n", 1, "'max_age:7d'", "'key: value'"},
    {"version: 1\npartitions:\n  batch: {tier: 1}\n", 2, "a mapping", "'- name: ...'"},
    {"qos:\n- high\n", 2, "'high'", "keys from name, priority"},
    {"cluster:\n  nodes: [1]\n", 2, "a list", "single value"},
    {"priority:\n  favor_small:\n", 2, "favor_small", "no value"},
    {"qos:\n- name: ~\n", 2, "name", "no value"},
    {"site_factors:\n- policy: xfactor\n  params: [1]\n", 3, "a list", "expected a mapping"},
    /* Values that libcyaml alone would misread. */
    {"cluster:\n  nodes: 12abc\n", 2, "'12abc'", "expected"},
    {"cluster:\n  nodes: 1_000\n", 2, "'1_000'", "expected"},
    {"cluster:\n  nodes: 1.9\n", 2, "'1.9'", "expected"},
    {"cluster:\n  nodes: -1\n", 2, "'-1'", "4294967295"},
    {"priority:\n  weights:\n    age: 4294967296\n", 3, "'4294967296'", "4294967295"},
    {"priority:\n  favor_small: flase\n", 2, "'flase'", "false"},
    {"priority:\n  fairshare: 1\n", 2, "'1'", "fair_tree, classic or depth_oblivious"},
    {"qos:\n- name: a\n  usage_factor: 1,5\n", 3, "'1,5'", "expected"},
    {"site_factors:\n- policy: xfactor\n  weight: nan\n", 3, "'nan'", "expected"},
    /* Other values. */
    {"version: 2\n", 1, "'2'", "expected 1"},
    {"priority:\n  max_age: 7\n", 2, "'7'", "7m"},
    {"priority:\n  calc_period: 0\n", 2, "'0'", "expected 1s to"},
    {"priority:\n  flags:\n  - max_tres\n  - acrue_always\n", 4, "'acrue_always'",
     "'ACCRUE_ALWAYS'?"},
    {"priority:\n  flags: [no_fair_tree]\n  fairshare: fair_tree\n", 3, "'fair_tree'",
     "NO_FAIR_TREE"},
    {"priority:\n  max_age: 1d\n  tres_weights: CPU=lots\n", 3, "'CPU=lots'", "NAME=NUMBER"},
    {"priority: {tres_weights: \"\\e[2J=1\"}\n", 1, "[2J=1'", "U+001B"},
    {"partitions:\n- name: a\n  tres: cpu\n", 3, "'cpu'", "NAME=NUMBER"},
    {"partitions:\n- name: a\n  billing_weights: gpu=1\n", 3, "'gpu'", "GRES/NAME"},
    {"partitions:\n- name: a\n- name: b,c\n", 3, "'b,c'", "comma"},
    {"partitions:\n- name: \xE2\x80\x9Cgpu\xE2\x80\x9D\n", 2, "gpu", "U+201C"},
    {"partitions:\n- name: \"a\\nb\"\n", 2, "'a", "U+000A"},
    {"accounts:\n- name: a\n  shares: many\n", 3, "'many'", "'parent' or a whole number"},
    {"accounts:\n- name: a\n  usage: -1\n", 3, "'-1'", "at least 0"},
    {"web:\n  listen: 8470\n", 2, "'8470'", "HOST:PORT"},
    {"web:\n  listen: localhost:70000\n", 2, "'localhost:70000'", "HOST:PORT"},
    /* Entries that are wrong only together. */
    {"partitions:\n- name: a\n- name: b\n- name: a\n", 4, "'a'", "already on line 2"},
    {"accounts:\n- name: a\n  users:\n  - name: u\n  - name: u\n", 5, "'u'", "already on line 4"},
    {"accounts:\n- name: physics\n- name: b\n  parent: physcs\n", 4, "'physcs'", "'physics'?"},
    {"accounts:\n- name: a\n  parent: a\n", 3, "'a'", "cycle"},
    {"accounts:\n- {name: x, parent: a}\n- {name: a, parent: b}\n- {name: b, parent: a}\n", 3,
     "'b'", "cycle"},
    {"accounts:\n- name: a\n- {name: root, parent: a}\n", 3, "root", "parent"},
    /* Site factors. */
    {"site_factors:\n- name: a\n", 2, "", "'policy' or a 'formula'"},
    {"site_factors:\n- policy: xfactor\n  formula: '1'\n", 3, "'xfactor'", "only one"},
    {"site_factors:\n- formula: '1'\n", 2, "", "needs a 'name'"},
    {"site_factors:\n- policy: xfactor\n  min: 5\n  max: 4\n", 4, "'4'", "which is 5"},
    {"site_factors:\n- policy: xfactor\n  max: 3e9\n", 3, "'3e9'", "at most 2147483645"},
    {"site_factors:\n- policy: xfactor\n- policy: xfactor\n", 3, "'xfactor'", ""},
    {"site_factors:\n- name: a\n  policy: xfacter\n", 3, "'xfacter'", "xfactor"},
    {"site_factors:\n- name: a\n  policy: absent.lua\n", 3, "absent.lua", "No such file"},
    {"site_factors:\n- name: a\n  formula: 'job.wait +'\n", 3, "'a'", "near"},
    {"site_factors:\n- policy: xfactor\n  params:\n    min_time: soon\n", 4, "'soon'", "duration"},
    {"site_factors:\n- policy: xfactor\n  params:\n    mintime: 1m\n", 4, "mintime", "min_time"},
    {"site_factors:\n- policy: xfactor\n  limits: {memory: 0}\n", 3, "'0'", "64M"},
};

START_TEST(a_fault_is_placed_and_explained)
{
    mr_error err;
    mr_rules *rules = mr_rules_new(NULL);
    ck_assert_msg(try_load(rules, cases[_i].yaml, &err) < 0, "accepted: %s", cases[_i].yaml);
    char place[40];
    snprintf(place, sizeof place, CONFIG_PATH ":%d: ", cases[_i].line);
    ck_assert_msg(strncmp(err.text, place, strlen(place)) == 0, "not at %s%s", place, err.text);
    ck_assert_msg(!strstr(err.text + 1, CONFIG_PATH), "placed twice: %s", err.text);
    ck_assert_ptr_null(strchr(err.text, '\n'));
    assert_contains(err.text, cases[_i].value);
    assert_contains(err.text, cases[_i].advice);
    ck_assert_str_eq(notes, "");
    mr_rules_free(rules);

    ck_assert_ptr_null(mr_open(CONFIG_PATH, NULL, NULL));
}
END_TEST

START_TEST(a_file_that_cannot_be_read_is_named)
{
    mr_error err;
    ck_assert_ptr_null(mr_open("absent.yaml", NULL, &err));
    ck_assert_int_eq(err.code, MR_ENOENT);
    assert_contains(err.text, "absent.yaml: ");
    ck_assert_ptr_null(mr_open(".", NULL, &err));
    ck_assert_int_eq(err.code, MR_EIO);
    ck_assert_ptr_null(mr_open("-", NULL, &err));
    ck_assert_int_eq(err.code, MR_ENOENT);
    write_bytes(CONFIG_PATH, "\xFF\xFE#\0\n\0", 6);
    ck_assert_ptr_null(mr_open(CONFIG_PATH, NULL, &err));
    assert_contains(err.text, "UTF-16");
}
END_TEST

START_TEST(a_file_past_the_size_limit_is_rejected)
{
    mr_error err;
    size_t size = (32 << 20) + 1;
    char *comment = malloc(size);
    ck_assert_ptr_nonnull(comment);
    write_bytes(CONFIG_PATH, memset(comment, '#', size), size);
    free(comment);
    ck_assert_ptr_null(mr_open(CONFIG_PATH, NULL, &err));
    ck_assert_int_eq(err.code, MR_ELIMIT);
    assert_contains(err.text, "limit of 33554432 bytes");
}
END_TEST

START_TEST(the_site_factor_past_the_limit_is_rejected)
{
    char yaml[4096] = "site_factors:\n";
    for (int i = 1; i <= 65; i++)
        snprintf(yaml + strlen(yaml), sizeof yaml - strlen(yaml), "- {name: f%d, formula: 1}\n", i);
    write_text(CONFIG_PATH, yaml);
    mr_error err;
    ck_assert_ptr_null(mr_config_read(CONFIG_PATH, &err));
    assert_contains(err.text, "site.yaml:66: site_factors: there may be at most 64");
}
END_TEST

void add_tests(TCase *tests)
{
    add_scratch_directory(tests);
    add_table_test(tests, a_fault_is_placed_and_explained, cases);
    tcase_add_test(tests, a_file_that_cannot_be_read_is_named);
    tcase_add_test(tests, a_file_past_the_size_limit_is_rejected);
    tcase_add_test(tests, the_site_factor_past_the_limit_is_rejected);
}
