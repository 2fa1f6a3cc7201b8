/* Each rule of Slurm's scheduler on a small cluster, with the starts and causes that it gives. */
#include "sched/cluster/features.h"
#include "sched/passes/backfill.h"
#include "tests/sched/fixture.h"
#include "tests/support/suite.h"

enum { A_MOMENT = 90 }; /* Each scheduler has had its turn within this many seconds. */

static mr_sched_cluster cluster;
static mr_sched *sched;
static mr_error err;

/* Four nodes of 8 CPUs and 4 GPUs, all in the partition "main". */
static void set_up(void)
{
    cluster = mr_sched_cluster_defaults();
    add_partition(&cluster, "main", add_nodes(&cluster, 4, 8, 4), 4);
}

static void tear_down(void)
{
    mr_sched_free(sched);
    sched = NULL;
    mr_sched_cluster_clear(&cluster);
}

#define BEGIN(jobs)                                                                                \
    (sched = begin_simulation(&cluster, jobs, MR_COUNT(jobs), (mr_sched_options){0}, 0))

static mr_cause cause_at(mr_time after_start, uint32_t job, mr_cause_code code)
{
    assert_ok(mr_sched_run(sched, START + after_start, &err), &err);
    mr_cause cause = mr_sched_cause(sched, job);
    ck_assert_str_eq(mr_cause_name(cause.code), mr_cause_name(code));
    return cause;
}

static void assert_starts(uint32_t job, mr_time after_start)
{
    ck_assert_int_eq(mr_sched_run(sched, MR_NEVER, &err), 0);
    mr_time start = mr_sched_outcome(sched, job)->first_start - START;
    ck_assert_int_ge(start, after_start);
    ck_assert_int_le(start, after_start + A_MOMENT);
}

START_TEST(gpus_hold_jobs_back_while_cpus_are_free)
{
    mr_sched_job jobs[6];
    for (size_t i = 0; i < MR_COUNT(jobs); i++) {
        jobs[i] = make_job(0, 1, 1, HOUR);
        jobs[i].job.gpus = 4;
    }
    BEGIN(jobs);
    ck_assert_uint_eq(cause_at(100, 4, MR_CAUSE_RESOURCES).jobs[0], 0);
    ck_assert_uint_eq(cause_at(100, 5, MR_CAUSE_PRIORITY).jobs[0], 4);
    assert_starts(3, 0);
    assert_starts(4, HOUR);
}
END_TEST

START_TEST(backfill_starts_only_what_delays_no_plan)
{
    const mr_sched_job jobs[] = {make_job(0, 3, 24, 2 * HOUR), make_job(10, 4, 32, HOUR),
                                 make_job(20, 1, 8, 3 * HOUR), make_job(30, 1, 8, HOUR)};
    BEGIN(jobs);
    assert_starts(3, 30);
    ck_assert_int_eq(mr_sched_outcome(sched, 3)->starter, MR_STARTED_BY_BACKFILL);
    assert_starts(1, 2 * HOUR);
    assert_starts(2, 3 * HOUR);
}
END_TEST

/* Two nodes are free after 2.5 hours, but that end is in one batch with the next. */
START_TEST(running_jobs_are_released_in_batches)
{
    mr_sched_job jobs[] = {make_job(0, 1, 8, HOUR), make_job(0, 1, 8, 5 * HOUR / 2),
                           make_job(0, 2, 16, 3 * HOUR), make_job(0, 2, 16, HOUR)};
    BEGIN(jobs);
    mr_time published[] = {MR_NEVER, MR_NEVER, MR_NEVER, MR_NEVER};
    mr_run_backfill(sched, published);
    ck_assert_int_eq(published[3], START + 3 * HOUR);
    assert_starts(3, 5 * HOUR / 2);
}
END_TEST

START_TEST(a_job_gets_the_tightest_node_of_the_lowest_weight)
{
    cluster.nodes[0].weight = 5;
    const mr_sched_job jobs[] = {make_job(0, 1, 3, HOUR), make_job(10, 1, 6, HOUR),
                                 make_job(20, 1, 2, HOUR)};
    BEGIN(jobs);
    cause_at(100, 2, MR_CAUSE_NONE);
    ck_assert_uint_eq(mr_sched_allocation(sched, 0).shares[0].first, 1);
    ck_assert_uint_eq(mr_sched_allocation(sched, 1).shares[0].first, 2);
    ck_assert_uint_eq(mr_sched_allocation(sched, 2).shares[0].first, 2);
}
END_TEST

START_TEST(a_limit_holds_its_user_only_and_the_partitions_qos_wins)
{
    add_qos_limit(&cluster, "normal", MR_SCOPE_USER, MR_LIMIT_CPUS, 4);
    add_qos_limit(&cluster, "of_main", MR_SCOPE_USER, MR_LIMIT_CPUS, 8);
    cluster.partitions[0].qos = "of_main";
    mr_sched_job jobs[] = {make_job(0, 1, 8, HOUR), make_job(10, 1, 2, HOUR),
                           make_job(20, 1, 8, HOUR), make_job(20, 2, 10, HOUR)};
    jobs[2].job.user = "bob";
    BEGIN(jobs);
    mr_cause cause = cause_at(100, 1, MR_CAUSE_LIMIT);
    ck_assert_str_eq(cause.limit->owner_name, "of_main");
    ck_assert(cause.in_use == 8 && cause.wanted == 2 && cause.job_count == 1 && cause.jobs[0] == 0);
    ck_assert_int_eq(cause_at(100, 3, MR_CAUSE_NEVER).never, MR_NEVER_OVER_LIMIT);
    assert_starts(2, 20);
    assert_starts(1, HOUR);
}
END_TEST

START_TEST(only_short_jobs_start_before_maintenance)
{
    add_reservation(&cluster, "repairs", 0, 4, 2 * HOUR, 3 * HOUR)->is_maintenance = true;
    mr_sched_job jobs[] = {make_job(0, 1, 8, 3 * HOUR), make_job(10, 1, 8, HOUR),
                           make_job(20, 1, 8, HOUR)};
    jobs[2].job.reservation = "repairs";
    BEGIN(jobs);
    ck_assert_str_eq(cause_at(100, 0, MR_CAUSE_RESERVATION).reservation->name, "repairs");
    assert_starts(1, 10);
    assert_starts(2, 2 * HOUR);
    assert_starts(0, 3 * HOUR);
}
END_TEST

START_TEST(jobs_that_can_never_start_end_the_simulation)
{
    add_reservation(&cluster, "broken", 0, 1, 0, MR_NEVER)->is_outage = true;
    mr_sched_job jobs[] = {make_job(0, 4, 4, HOUR), make_job(0, 1, 9, HOUR),
                           make_job(0, 1, 1, HOUR), make_job(0, 1, 1, HOUR),
                           make_job(0, 1, 1, HOUR)};
    jobs[2].job.partitions = "gone";
    jobs[3].job.state = MR_HELD;
    BEGIN(jobs);
    assert_starts(4, 0);
    ck_assert_str_eq(cause_at(0, 0, MR_CAUSE_NODES_DOWN).reservation->name, "broken");
    ck_assert_int_eq(cause_at(0, 1, MR_CAUSE_NEVER).never, MR_NEVER_NO_NODES);
    ck_assert_int_eq(cause_at(0, 2, MR_CAUSE_NEVER).never, MR_NEVER_NO_PARTITION);
    cause_at(0, 3, MR_CAUSE_HELD);
}
END_TEST

START_TEST(dependencies_follow_the_outcome_of_a_throttled_array)
{
    mr_sched_job jobs[6];
    for (size_t i = 0; i < MR_COUNT(jobs); i++) {
        jobs[i] = make_job(0, 1, 1, HOUR);
        jobs[i].throttle = i < 3 ? 2 : 0;
        jobs[i].continues_array = i == 1 || i == 2;
    }
    const mr_dependency on[] = {
        {MR_AFTER_ANY, 0, 3, 0}, {MR_AFTER_OK, 0, 3, 0}, {MR_AFTER_START, 0, 1, 600}};
    jobs[1].fails = true;
    for (size_t i = 0; i < MR_COUNT(on); i++) {
        jobs[3 + i].dependencies = &on[i];
        jobs[3 + i].dependency_count = 1;
    }
    BEGIN(jobs);
    ck_assert_int_eq(cause_at(100, 2, MR_CAUSE_ARRAY_THROTTLE).in_use, 2);
    ck_assert_uint_eq(cause_at(100, 3, MR_CAUSE_DEPENDENCY).job_count, 3);
    assert_starts(2, HOUR);
    assert_starts(3, 2 * HOUR);
    assert_starts(5, 600);
    ck_assert(cause_at(0, 4, MR_CAUSE_DEPENDENCY).is_unsatisfiable);
}
END_TEST

START_TEST(a_throttled_array_keeps_its_age)
{
    add_qos_limit(&cluster, "normal", MR_SCOPE_USER, MR_LIMIT_JOBS, 1);
    mr_sched_job jobs[] = {make_job(0, 1, 1, HOUR), make_job(0, 1, 1, HOUR),
                           make_job(600, 1, 1, HOUR)};
    jobs[0].throttle = jobs[1].throttle = 1;
    jobs[1].continues_array = true;
    BEGIN(jobs);
    assert_starts(1, HOUR);
    assert_starts(2, 2 * HOUR);
}
END_TEST

START_TEST(a_held_task_does_not_hold_its_array)
{
    mr_sched_job jobs[] = {make_job(0, 1, 1, HOUR), make_job(0, 1, 1, HOUR)};
    jobs[0].job.state = MR_HELD;
    jobs[1].continues_array = true;
    BEGIN(jobs);
    assert_starts(1, 0);
}
END_TEST

START_TEST(a_preempted_job_loses_its_work_and_runs_again)
{
    cluster.preempt_type = _i ? MR_PREEMPT_TYPE_QOS : MR_PREEMPT_TYPE_PARTITION;
    mr_preempt_terms terms = {MR_PREEMPT_REQUEUE, .grace_time = 300};
    add_partition(&cluster, "low", 0, 4)->preemption = terms;
    mr_sched_add_qos(&cluster, "spare", &err)->preemption = terms;
    mr_sched_add_qos(&cluster, "normal", &err)->preempts = "spare";
    mr_sched_job jobs[] = {make_job(0, 3, 24, 5 * HOUR), make_job(0, 1, 8, 5 * HOUR),
                           make_job(HOUR, 1, 8, HOUR)};
    for (size_t i = 0; i < 2; i++)
        *(_i ? &jobs[i].job.qos : &jobs[i].job.partitions) = _i ? "spare" : "low";
    BEGIN(jobs);
    cause_at(HOUR + 330, 1, MR_CAUSE_BEGIN_TIME);
    assert_starts(2, HOUR + 300);
    const mr_job_outcome *victim = mr_sched_outcome(sched, 1);
    ck_assert(victim->preemptions == 1 && mr_sched_outcome(sched, 0)->preemptions == 0);
    ck_assert_double_eq_tol(victim->lost_cpu_seconds, 8 * (HOUR + 300), 8 * 5);
    ck_assert_int_eq(victim->end - victim->start, 5 * HOUR);
}
END_TEST

START_TEST(a_running_job_keeps_its_nodes_and_a_cancelled_one_its_place)
{
    mr_sched_job jobs[] = {make_job(-HOUR, 1, 8, 3 * HOUR), make_job(-60, 4, 32, HOUR),
                           make_job(0, 1, 8, 5 * HOUR)};
    jobs[0].job.state = MR_RUNNING;
    jobs[0].job.start = START - HOUR;
    jobs[0].running_on = &(mr_node_list){(uint32_t[]){2}, 1, 0};
    jobs[1].cancel_at = START + HOUR;
    BEGIN(jobs);
    ck_assert_uint_eq(mr_sched_allocation(sched, 0).shares[0].first, 2);
    assert_starts(2, HOUR);
    ck_assert_int_eq(mr_sched_outcome(sched, 0)->end, START + 2 * HOUR);
    ck_assert_int_eq(mr_sched_outcome(sched, 1)->first_start, MR_NEVER);
}
END_TEST

static const struct {
    const char *constraints;
    bool matches;
} constraints[] = {{"", true},      {"a", true},         {"c", false},      {"a&b", true},
                   {"a,c", false},  {"c|b", true},       {"(a|c)&b", true}, {"c&(a|b)", false},
                   {"[c|a]", true}, {"[a*2&c*4]", true}, {"((((((a", true}, {"&", false}};

START_TEST(features_match_constraints)
{
    ck_assert_int_eq(mr_features_match("a,b", constraints[_i].constraints),
                     constraints[_i].matches);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, gpus_hold_jobs_back_while_cpus_are_free);
    tcase_add_test(tests, backfill_starts_only_what_delays_no_plan);
    tcase_add_test(tests, running_jobs_are_released_in_batches);
    tcase_add_test(tests, a_job_gets_the_tightest_node_of_the_lowest_weight);
    tcase_add_test(tests, a_limit_holds_its_user_only_and_the_partitions_qos_wins);
    tcase_add_test(tests, only_short_jobs_start_before_maintenance);
    tcase_add_test(tests, jobs_that_can_never_start_end_the_simulation);
    tcase_add_test(tests, dependencies_follow_the_outcome_of_a_throttled_array);
    tcase_add_test(tests, a_throttled_array_keeps_its_age);
    tcase_add_test(tests, a_held_task_does_not_hold_its_array);
    tcase_add_loop_test(tests, a_preempted_job_loses_its_work_and_runs_again, 0, 2);
    tcase_add_test(tests, a_running_job_keeps_its_nodes_and_a_cancelled_one_its_place);
    add_table_test(tests, features_match_constraints, constraints);
}
