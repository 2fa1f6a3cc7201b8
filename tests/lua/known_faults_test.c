/* Faults that other schedulers' site factors have shipped. Each test runs with a kernel and then
 * in the interpreter. */
#include "tests/lua/host_fixture.h"

static void start_shipped(const char *name, const mr_node *params, bool interpret)
{
    host.options.params = params;
    host.options.interpret = interpret;
    start(mr_policy_open(name, &host.options, &host.err));
}

static void submit_limited(const char *id, mr_time wait, mr_time time_limit)
{
    mr_job job = job_waiting(id, wait);
    job.time_limit = time_limit;
    job.partitions = "batch";
    submit(job);
}

/* Slurm ticket 5202. */
START_TEST(max_age_does_not_limit_the_expansion_factor)
{
    mr_settings settings = mr_settings_defaults();
    settings.max_age = 3600;
    assert_ok(mr_rules_set_settings(host.rules, &settings, &host.err), &host.err);
    start_shipped("xfactor", PARAMS(SCALAR("min_time", "0")), _i);
    submit_limited("1", 24 * 3600, 60);
    ck_assert_int_eq(points_of("1"), 1440);
}
END_TEST

START_TEST(min_time_takes_the_gain_out_of_tiny_limits)
{
    start_shipped("xfactor", PARAMS(SCALAR("min_time", "10m")), _i);
    submit_limited("1", 24 * 3600, 60);
    ck_assert_int_eq(points_of("1"), 144);
}
END_TEST

/* SchedMD's xfactor plugin. */
START_TEST(a_large_product_does_not_wrap)
{
    start_shipped("slurm_xfactor",
                  PARAMS(SCALAR("xfactor_min_time", "2"), SCALAR("xfactor_max", "10000000"),
                         SCALAR("xfactor_weight", "100000")),
                  _i);
    submit_limited("1", 85900, 120);
    ck_assert_int_eq(points_of("1"), 10000000);
}
END_TEST

/* Open OnDemand 4425. */
START_TEST(no_limit_is_not_a_limit_of_zero)
{
    mr_partition partition = mr_partition_defaults();
    partition.name = "batch";
    partition.max_time = 7200;
    assert_ok(mr_rules_set_partition(host.rules, &partition, &host.err), &host.err);
    host.factor.weight = 1000;
    start_shipped("xfactor", NULL, _i);
    submit_limited("unlimited", 3600, MR_UNLIMITED);
    submit_limited("unset", 3600, MR_UNSET);
    ck_assert_int_eq(points_of("unlimited"), 0);
    ck_assert_int_eq(points_of("unset"), 500);
}
END_TEST

/* Slurm 6002. */
START_TEST(a_held_job_gives_up_its_place_among_its_peers)
{
    host.options.interpret = _i;
    start_text("return { peers = { 'user' }, score = function(job) return job.peers.rank end }");
    submit(job_waiting("older", 200));
    submit(job_waiting("newer", 100));
    ck_assert_int_eq(points_of("newer"), 2);
    assert_ok(mr_hold(host.engine, "older", NOW, &host.err), &host.err);
    ck_assert_int_eq(points_of("newer"), 1);
    ck_assert_int_eq(points_of("older"), 0);
}
END_TEST

/* OpenPBS scores a formula's error as 0, in silence. */
START_TEST(nan_costs_one_job_one_factor_and_is_flagged)
{
    host.options.interpret = _i;
    add_policy(mr_policy_open_formula("10 * job.wait / job.wait", &host.options, &host.err));
    host.factor.name = "other";
    start(mr_policy_open_formula("500", &host.options, &host.err));
    submit(job_waiting("odd", 0));
    submit(job_waiting("even", 60));
    assert_contains(error_of("odd"), "formula:1: score returned NaN");
    ck_assert_int_eq(mr_explain(host.engine, "odd", NULL, &host.err)->priority, 500);
    ck_assert_int_eq(mr_explain(host.engine, "even", NULL, &host.err)->priority, 510);
    ck_assert_uint_eq(mr_get_factor_status(host.engine, 0)->errors, 1);
    ck_assert_uint_eq(mr_get_factor_status(host.engine, 1)->errors, 0);
}
END_TEST

/* UNICEP divides by log2(1). */
START_TEST(an_infinite_score_gives_the_bound)
{
    host.options.interpret = _i;
    host.factor.min = -70;
    host.factor.max = 90;
    start_text(SCORE("return (job.wait - 1.5) / math.log(job.cpus, 2)"));
    submit_many(2);
    ck_assert_int_eq(points_of("2"), 90);
    ck_assert_int_eq(points_of("1"), -70);
}
END_TEST

void add_tests(TCase *tests)
{
    use_host_fixture(tests);
    tcase_add_loop_test(tests, max_age_does_not_limit_the_expansion_factor, 0, 2);
    tcase_add_loop_test(tests, min_time_takes_the_gain_out_of_tiny_limits, 0, 2);
    tcase_add_loop_test(tests, a_large_product_does_not_wrap, 0, 2);
    tcase_add_loop_test(tests, no_limit_is_not_a_limit_of_zero, 0, 2);
    tcase_add_loop_test(tests, a_held_job_gives_up_its_place_among_its_peers, 0, 2);
    tcase_add_loop_test(tests, nan_costs_one_job_one_factor_and_is_flagged, 0, 2);
    tcase_add_loop_test(tests, an_infinite_score_gives_the_bound, 0, 2);
}
