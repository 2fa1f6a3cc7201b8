#include "tests/engine/rules_fixture.h"

#include <math.h>

static mr_rules *rules;
static mr_error err;

static void make_rules(void)
{
    rules = rules_with(mr_settings_defaults());
}

static void free_rules(void)
{
    mr_rules_free(rules);
}

START_TEST(setters_copy_and_replace)
{
    char name[] = "batch";
    char tres[] = "cpu=4";
    set_partition(rules, name, 10, tres, NULL);
    name[0] = tres[0] = 'x';
    ck_assert_str_eq(mr_rules_partition(rules, "batch")->tres, "cpu=4");
    ck_assert_ptr_null(mr_rules_partition(rules, name));

    mr_partition changed = *mr_rules_partition(rules, "batch");
    changed.tier = 7;
    assert_ok(mr_rules_set_partition(rules, &changed, &err), &err);
    ck_assert_uint_eq(mr_rules_partition_count(rules), 2);
    ck_assert_uint_eq(mr_rules_partition(rules, "batch")->tier, 7);
    ck_assert_uint_eq(mr_rules_partition(rules, "batch")->job_factor, 10);

    set_qos(rules, "high", 1, 1);
    set_qos(rules, "high", 2, 1);
    ck_assert_uint_eq(mr_rules_qos_count(rules), 2);
    ck_assert_uint_eq(mr_rules_qos(rules, "high")->priority, 2);
}
END_TEST

START_TEST(nothing_is_found_without_a_name)
{
    set_partition(rules, "batch", 1, NULL, NULL);
    ck_assert_ptr_null(mr_rules_partition(rules, NULL));
    ck_assert_ptr_null(mr_rules_qos(rules, ""));
    ck_assert_ptr_null(mr_rules_association(rules, NULL, NULL, NULL));
    ck_assert_ptr_nonnull(mr_rules_association(rules, "root", NULL, NULL));
    ck_assert(!mr_shares_configured(finalize(rules)));
}
END_TEST

static const struct {
    const char *weights;
    const char *complaint;
} bad_weights[] = {
    {"CPU", "'CPU'"},       {"CPU=", "'CPU='"},     {"=1", "'=1'"},
    {"CPU=1x", "'CPU=1x'"}, {"CPU=1,5", "'5'"},     {"CPU=nan", "'CPU=nan'"},
    {"CPU=1e999", "1e999"}, {"Mem=2GB", "Mem=2GB"}, {"CPU=1 Mem=2", "CPU=1 Mem=2"},
    {"GPU=1", "GRES/NAME"}, {"CPU=1e", "'CPU=1e'"}, {"Memory=1", "unknown resource 'Memory'"},
};

START_TEST(bad_weights_are_rejected_and_change_nothing)
{
    mr_settings settings = mr_settings_defaults();
    settings.tres_weights = "CPU=7";
    set_settings(rules, settings);
    settings.tres_weights = bad_weights[_i].weights;
    ck_assert_int_eq(mr_rules_set_settings(rules, &settings, &err), -1);
    assert_contains(err.text, "tres_weights: ");
    assert_contains(err.text, bad_weights[_i].complaint);
    ck_assert_str_eq(mr_rules_settings(rules)->tres_weights, "CPU=7");
}
END_TEST

START_TEST(numbers_out_of_range_are_rejected)
{
    mr_settings settings = mr_settings_defaults();
    settings.dampening = 0;
    ck_assert_int_eq(mr_rules_set_settings(rules, &settings, &err), -1);
    ck_assert_str_eq(err.text, "dampening is 0: expected 1 or more");

    mr_partition partition = mr_partition_defaults();
    partition.name = "gpu";
    partition.tres = "cpu=-4";
    ck_assert_int_eq(mr_rules_set_partition(rules, &partition, &err), -1);
    assert_contains(err.text, "partition 'gpu': tres: ");
    ck_assert_ptr_null(mr_rules_partition(rules, "gpu"));

    mr_qos qos = {sizeof qos, "odd", 0, NAN};
    ck_assert_int_eq(mr_rules_set_qos(rules, &qos, &err), -1);

    mr_association user = a_user("u", "root", -2, 0);
    ck_assert_int_eq(mr_rules_set_association(rules, &user, &err), -1);
    assert_contains(err.text, "user 'u' of account 'root': shares is -2");
    user = a_user("u", "root", 1, INFINITY);
    ck_assert_int_eq(mr_rules_set_association(rules, &user, &err), -1);
    assert_contains(err.text, "usage is inf");
    user = an_account("root", "other", 1);
    ck_assert_int_eq(mr_rules_set_association(rules, &user, &err), -1);
}
END_TEST

START_TEST(an_older_caller_gets_defaults_for_new_fields)
{
    mr_association user = a_user("u", "root", 1, 0);
    user.size = offsetof(mr_association, stated_factor);
    user.stated_factor = 0.5;
    set_association(rules, user);
    ck_assert(mr_rules_association(rules, "root", "u", NULL)->stated_factor < 0);
}
END_TEST

START_TEST(a_parent_may_come_later_but_must_come)
{
    set_association(rules, a_user("u", "physics", 1, 0));
    ck_assert_int_eq(mr_rules_finalize(rules, &err), -1);
    ck_assert_str_eq(err.text, "user 'u' is under 'physics', which is not an account");
    set_association(rules, an_account("physics", "science", 1));
    ck_assert_int_eq(mr_rules_finalize(rules, &err), -1);
    assert_contains(err.text, "account 'physics' is under 'science'");
    set_association(rules, an_account("science", NULL, 1));
    ck_assert(mr_shares_configured(finalize(rules)));
}
END_TEST

START_TEST(a_cycle_of_parents_is_named)
{
    set_association(rules, an_account("below", "loop", 1));
    set_association(rules, an_account("loop", "loop", 1));
    ck_assert_int_eq(mr_rules_finalize(rules, &err), -1);
    assert_contains(err.text, "account 'loop' is its own ancestor");
}
END_TEST

START_TEST(a_partition_association_comes_before_the_general_one)
{
    mr_association on_gpu = a_user("u", "root", 1, 0);
    on_gpu.partition = "gpu";
    set_association(rules, on_gpu);
    ck_assert_uint_eq(mr_shares_find(finalize(rules), "root", "u", "batch"), 0);

    set_association(rules, a_user("u", "root", 1, 0));
    const mr_shares *shares = finalize(rules);
    uint32_t general = mr_shares_find(shares, "root", "u", NULL);
    ck_assert_uint_ne(general, 0);
    ck_assert_uint_eq(mr_shares_find(shares, "root", "u", "batch"), general);
    ck_assert_uint_ne(mr_shares_find(shares, "root", "u", "gpu"), general);
    ck_assert_uint_ne(mr_shares_find(shares, "root", "u", "gpu"), 0);
    ck_assert_uint_eq(mr_shares_find(shares, "root", "", "gpu"), 0);
    ck_assert_uint_eq(mr_shares_find(shares, "other", "u", "gpu"), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, make_rules, free_rules);
    tcase_add_test(tests, setters_copy_and_replace);
    tcase_add_test(tests, nothing_is_found_without_a_name);
    add_table_test(tests, bad_weights_are_rejected_and_change_nothing, bad_weights);
    tcase_add_test(tests, numbers_out_of_range_are_rejected);
    tcase_add_test(tests, an_older_caller_gets_defaults_for_new_fields);
    tcase_add_test(tests, a_parent_may_come_later_but_must_come);
    tcase_add_test(tests, a_cycle_of_parents_is_named);
    tcase_add_test(tests, a_partition_association_comes_before_the_general_one);
}
