/* Kinds of fault that other schedulers have shipped, through the public calls. */
#include "tests/engine/queue_fixture.h"

#include <math.h>
#include <stdio.h>

enum { DAY = 86400 };

static mr_rules *two_partitions(uint32_t a, uint32_t b, uint32_t weight)
{
    return with_partition(with_partition(rules_weighing(MR_PARTITION, weight), "a", a, 1), "b", b,
                          1);
}

START_TEST(negative_nice_raises_priority_in_every_partition)
{
    mr_engine *engine = engine_with(two_partitions(1, 1, 1000));
    mr_job job = job_named("1");
    job.partitions = "a,b";
    job.nice = -100;
    submit_job(engine, job, 0);
    ck_assert_str_eq(listing(engine), "1/a=1100 1/b=1100");
    mr_pass(engine, 0);
    ck_assert_str_eq(listing(engine), "1/a=1100 1/b=1100");
    mr_engine_free(engine);
}
END_TEST

START_TEST(a_negative_sum_does_not_hold_and_a_reload_does_not_release)
{
    mr_engine *engine = engine_with(NULL);
    mr_job job = job_named("low");
    job.manual = -50;
    submit_job(engine, job, 0);
    submit_job(engine, job_named("held"), 0);
    ck_assert_int_eq(mr_hold(engine, "held", 0, NULL), 0);
    ck_assert_int_eq(mr_reload(engine, rules_weighing(MR_AGE, 7), DAY, NULL), 0);
    ck_assert_str_eq(listing(engine), "low=1 held=0");
    ck_assert_int_eq(mr_best(engine, NULL)->state, MR_READY);
    mr_engine_free(engine);
}
END_TEST

static mr_rules *with_user(mr_rules *rules, const char *user, int64_t shares, double usage)
{
    mr_association association = mr_association_defaults();
    association.account = "root";
    association.user = user;
    association.shares = shares;
    association.usage = usage;
    ck_assert_int_eq(mr_rules_set_association(rules, &association, NULL), 0);
    return rules;
}

static mr_rules *fair_rules(mr_fairshare algorithm, int64_t shares)
{
    mr_rules *rules = rules_weighing(MR_FAIRSHARE, 1000);
    mr_settings settings = *mr_rules_settings(rules);
    settings.fairshare = algorithm;
    settings.decay_half_life = DAY;
    ck_assert_int_eq(mr_rules_set_settings(rules, &settings, NULL), 0);
    return with_user(with_user(rules, "u", shares, 500), "v", shares, 100);
}

static void submit_as(mr_engine *engine, const char *id, const char *user, mr_time now)
{
    mr_job job = job_named(id);
    job.user = user;
    job.account = "root";
    submit_job(engine, job, now);
}

START_TEST(nothing_to_divide_by_gives_zero)
{
    mr_engine *engine = engine_with(two_partitions(0, 0, 1000));
    mr_job job = job_named("1");
    job.partitions = "a";
    submit_job(engine, job, 0);
    ck_assert_double_eq(explained(engine, "1", NULL)->parts[MR_PARTITION].points, 0);
    ck_assert_int_eq(mr_reload(engine, rules_weighing(MR_JOB_SIZE, 1000), 0, NULL), 0);
    ck_assert_double_eq(explained(engine, "1", NULL)->parts[MR_JOB_SIZE].points, 0);
    mr_engine_free(engine);
}
END_TEST

START_TEST(users_with_no_shares_get_zero_or_tie)
{
    mr_engine *engine = engine_with(fair_rules(_i, 0));
    submit_as(engine, "1", "u", 0);
    submit_as(engine, "2", "v", 0);
    mr_pass(engine, 0);
    double first = explained(engine, "1", NULL)->parts[MR_FAIRSHARE].value;
    ck_assert_double_eq(first, explained(engine, "2", NULL)->parts[MR_FAIRSHARE].value);
    ck_assert(_i == MR_FAIR_TREE || first == 0);
    mr_engine_free(engine);
}
END_TEST

START_TEST(favor_small_stops_at_zero)
{
    mr_rules *rules = rules_weighing(MR_JOB_SIZE, 100000);
    mr_settings settings = *mr_rules_settings(rules);
    settings.favor_small = true;
    settings.cluster_nodes = 4;
    settings.cluster_cpus = 128;
    ck_assert_int_eq(mr_rules_set_settings(rules, &settings, NULL), 0);
    mr_engine *engine = engine_with(rules);
    mr_job job = job_named("1");
    job.nodes = job.cpus = 8;
    submit_job(engine, job, 0);
    ck_assert_str_eq(listing(engine), "1=46875");
    mr_engine_free(engine);
}
END_TEST

START_TEST(fair_share_is_finite_after_2000_half_lives)
{
    mr_engine *engine = engine_with(fair_rules(_i, 1));
    submit_as(engine, "1", "u", 0);
    for (mr_time day = 0; day <= 2000; day += 10) {
        mr_pass(engine, day * DAY);
        double value = explained(engine, "1", NULL)->parts[MR_FAIRSHARE].value;
        ck_assert(value >= 0 && value <= 1);
    }
    mr_engine_free(engine);
}
END_TEST

START_TEST(running_jobs_are_charged_and_usage_outlives_a_reload)
{
    mr_engine *engine = engine_with(fair_rules(MR_FAIR_TREE, 1));
    submit_as(engine, "1", "u", 0);
    submit_as(engine, "2", "v", 0);
    submit_as(engine, "3", "v", 0);
    ck_assert_str_eq(mr_take(engine, NULL, 0)->id, "2");
    ck_assert_int_eq(mr_reload(engine, fair_rules(MR_FAIR_TREE, 1), 300, NULL), 0);
    ck_assert_str_eq(listing(engine), "3=1000 1=500");
    ck_assert_int_eq(mr_finish(engine, "2", 500, NULL), 0); /* Now v has used 600, and u 500. */
    ck_assert_int_eq(mr_reload(engine, fair_rules(MR_FAIR_TREE, 1), 600, NULL), 0);
    ck_assert_str_eq(listing(engine), "1=1000 3=500");
    mr_engine_free(engine);
}
END_TEST

START_TEST(requeue_starts_the_wait_again)
{
    mr_engine *engine = engine_with(rules_weighing(MR_AGE, 7000));
    submit_job(engine, job_named("1"), 0);
    mr_pass(engine, DAY);
    ck_assert_uint_eq(mr_take(engine, NULL, DAY)->priority, 1000);
    ck_assert_int_eq(mr_requeue(engine, "1", DAY + 5, NULL), 0);
    ck_assert_int_eq(explained(engine, "1", NULL)->wait, 0);
    ck_assert_int_eq(mr_get_job(engine, "1")->restarts, 1);
    ck_assert_str_eq(listing(engine), "1=1");
    mr_engine_free(engine);
}
END_TEST

START_TEST(counters_do_not_drift)
{
    mr_engine *engine = engine_with(NULL);
    const mr_counters *counters = mr_get_counters(engine);
    for (int i = 1; i <= 13; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        submit_job(engine, job_named(id), 0);
    }
    ck_assert_int_eq(mr_hold(engine, "1", 1, NULL) + mr_hold(engine, "1", 1, NULL), 0);
    ck_assert_uint_eq(counters->nready, 12);
    ck_assert_int_eq(mr_release(engine, "1", 2, NULL) + mr_reload(engine, NULL, 3, NULL), 0);
    ck_assert_uint_eq(counters->nsubmitted, 13);
    ck_assert_uint_eq(counters->nready, 13);
    ck_assert_int_eq(mr_start(engine, "2", NULL, 4, NULL), 0);
    ck_assert_int_eq(mr_requeue(engine, "2", 5, NULL), 0);
    ck_assert_int_eq(mr_hold(engine, "3", 6, NULL), 0);
    ck_assert_int_eq(mr_cancel(engine, "3", 7, NULL), 0);
    for (int left = 12; left > 0; left--)
        ck_assert_int_eq(mr_finish(engine, mr_take(engine, NULL, 8)->id, 9, NULL), 0);
    ck_assert_uint_eq(counters->nsubmitted, 0);
    ck_assert_uint_eq(counters->nready, 0);
    mr_engine_free(engine);
}
END_TEST

static mr_rules *two_qos(uint32_t high, uint32_t low)
{
    mr_rules *rules = rules_weighing(MR_QOS, 1000);
    for (int i = 0; i < 2; i++) {
        mr_qos qos = mr_qos_defaults();
        qos.name = i ? "low" : "high";
        qos.priority = i ? low : high;
        ck_assert_int_eq(mr_rules_set_qos(rules, &qos, NULL), 0);
    }
    return rules;
}

START_TEST(a_reload_leaves_no_stale_normalised_value)
{
    mr_engine *engine = engine_with(two_qos(10, 5));
    for (int i = 0; i < 2; i++) {
        mr_job job = job_named(i ? "low" : "high");
        job.qos = job.id;
        submit_job(engine, job, 0);
    }
    ck_assert_str_eq(listing(engine), "high=1000 low=500");
    ck_assert_int_eq(mr_reload(engine, two_qos(0, 0), 0, NULL), 0);
    ck_assert_double_eq(explained(engine, "high", NULL)->parts[MR_QOS].value, 0);
    ck_assert_double_eq(explained(engine, "low", NULL)->parts[MR_QOS].value, 0);
    mr_engine_free(engine);
}
END_TEST

static const char *const spellings[] = {"a,b", "b,a", "b, a,", "a,b,a"};

START_TEST(the_order_of_a_jobs_partitions_does_not_matter)
{
    mr_engine *engine = engine_with(two_partitions(1, 9, 900));
    mr_job job = job_named("1");
    job.partitions = spellings[_i];
    submit_job(engine, job, 0);
    mr_pass(engine, 0);
    ck_assert_str_eq(listing(engine), "1/b=900 1/a=100");
    ck_assert_str_eq(explained(engine, "1", NULL)->partition, "b");
    mr_engine_free(engine);
}
END_TEST

static double hours(void *data, const mr_job *job, mr_time wait, mr_time now)
{
    (void)job;
    (void)now;
    return data ? NAN : (double)wait / 3600;
}

static void assert_parts_give_total(mr_engine *engine, const char *id, uint32_t priority)
{
    const mr_explanation *got = explained(engine, id, NULL);
    ck_assert_uint_eq(got->priority, priority);
    ck_assert_double_eq(floor(got->parts[MR_AGE].points + got->site_parts[0]->points), priority);
}

START_TEST(the_parts_give_the_total_whatever_happened_last)
{
    mr_engine *engine = engine_with(with_callback(rules_weighing(MR_AGE, 700), "h", hours, NULL));
    submit_job(engine, job_named("1"), 0);
    mr_pass(engine, DAY);
    submit_job(engine, job_named("2"), 2L * DAY);
    ck_assert_uint_eq(mr_forecast(engine, "1", NULL, 7L * DAY, NULL)->priority, 868);
    mr_error err;
    mr_rules *broken = with_callback(rules_weighing(MR_AGE, 1), "h", hours, &err);
    ck_assert_int_eq(mr_reload(engine, broken, 3L * DAY, &err), -1);
    ck_assert_str_eq(err.text, "site factor 'h' fails for 2 of 2 jobs: the score is NaN");
    ck_assert_str_eq(listing(engine), "2=248 1=124");
    assert_parts_give_total(engine, "1", 124);
    assert_parts_give_total(engine, "2", 248);
    mr_engine_free(engine);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, negative_nice_raises_priority_in_every_partition);
    tcase_add_test(tests, a_negative_sum_does_not_hold_and_a_reload_does_not_release);
    tcase_add_test(tests, nothing_to_divide_by_gives_zero);
    tcase_add_loop_test(tests, users_with_no_shares_get_zero_or_tie, 0, MR_DEPTH_OBLIVIOUS + 1);
    tcase_add_test(tests, favor_small_stops_at_zero);
    tcase_add_loop_test(tests, fair_share_is_finite_after_2000_half_lives, 0,
                        MR_DEPTH_OBLIVIOUS + 1);
    tcase_add_test(tests, running_jobs_are_charged_and_usage_outlives_a_reload);
    tcase_add_test(tests, requeue_starts_the_wait_again);
    tcase_add_test(tests, counters_do_not_drift);
    tcase_add_test(tests, a_reload_leaves_no_stale_normalised_value);
    add_table_test(tests, the_order_of_a_jobs_partitions_does_not_matter, spellings);
    tcase_add_test(tests, the_parts_give_the_total_whatever_happened_last);
}
