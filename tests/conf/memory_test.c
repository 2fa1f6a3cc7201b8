/* Each allocation of a load fails in turn, those inside libyaml and libcyaml too. */
#include "tests/conf/fixture.h"
#include "tests/support/heap/heap.h"

static void load_once(void)
{
    mr_error err = {0};
    mr_rules *rules = mr_rules_new(NULL);
    mr_config *config = RISK(mr_config_read("./" CONFIG_PATH, &err));
    if (!config || RISK(mr_config_apply_builtin(config, rules, NULL, &err)) < 0) {
        expect_no_memory(&err);
    } else {
        ck_assert_uint_eq(mr_rules_settings(rules)->weights[MR_AGE], 5);
        ck_assert_ptr_nonnull(mr_rules_association(rules, "x", "u", NULL));
        ck_assert_str_eq(mr_config_factor(config, 0)->name, "xfactor");
    }
    mr_config_free(config);
    mr_rules_free(rules);
}

START_TEST(a_failed_allocation_is_an_error_and_never_a_misread)
{
    write_text(CONFIG_PATH,
               "priority: {flags: [max_tres], tres_weights: CPU=1, weights: {age: 5}}\n"
               "partitions: [{name: a, tres: cpu=4}, {name: b}]\n"
               "qos: [{name: high}]\n"
               "accounts: [{name: x, parent: y, users: [{name: u}]}, {name: y}]\n"
               "site_factors: [{policy: xfactor, params: {min_time: 1m}}]\n");
    fail_each_allocation(load_once, _i);
}
END_TEST

void add_tests(TCase *tests)
{
    add_scratch_directory(tests);
    add_shortage_test(tests, a_failed_allocation_is_an_error_and_never_a_misread);
}
