/* The plugin in a fake controller, which can crash and split arrays at will. */
#include "sources/slurm/plugin/params.h"
#include "sources/slurm/write_back/state_file.h"
#include "tests/slurm/plugin_fixture.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <errno.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

/* OVER_BUDGET is more jobs than a budget of a few milliseconds covers. A sanitizer makes each
 * job far slower, so it gets fewer of them. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
enum { OVER_BUDGET = 600 };
#else
enum { OVER_BUDGET = FAKE_JOBS_MAX };
#endif

/* Simulates a crash by stopping cleanly and then restoring the earlier state file. */
static void crash(void)
{
    mr_error err;
    char *state_file = mr_read_file(path_of(MR_STATE_FILE_NAME), 1 << 20, NULL, &err);
    ck_assert_msg(state_file, "%s", err.text);
    mr_plugin_stop(plugin);
    save(MR_STATE_FILE_NAME, state_file);
    free(state_file);
}

/* ---- Parameters ----------------------------------------------------------------------------- */

static const struct {
    const char *text;
    const char *error;
    double budget;
} parameters[] = {
    {"config=/a.yaml", NULL, 0.05},
    {" Config = /a.yaml , TIME_BUDGET=0.5s,", NULL, 0.5},
    {"xfactor_weight=3,time_budget=20ms", NULL, 0.02},
    {NULL, "no policy is named", 0},
    {"config=a.yaml", "config: 'a.yaml' is not an absolute path", 0},
    {"config=/a.yaml,sacct=sacct", "sacct: 'sacct' is not an absolute path", 0},
    {"config=/a.yaml,time_budget=50", "'50' is not a time from 1ms", 0},
    {"config=/a.yaml,time_budget=1m", "'1m' is not a time from 1ms", 0},
    {"config=/a.yaml,xfactor_max=5", "exclude each other", 0},
    {"xfactor_weight=1x", "xfactor_weight: '1x'", 0},
    {"xfactor_wieght=1", "xfactor_wieght: there is no such parameter", 0},
    {"/a.yaml", "'/a.yaml' has no value", 0},
};

START_TEST(parameters_are_read_or_rejected)
{
    mr_plugin_params read;
    mr_error err;
    int result = mr_plugin_params_read(parameters[_i].text, &read, &err);
    if (parameters[_i].error) {
        ck_assert_int_eq(result, -1);
        assert_contains(err.text, parameters[_i].error);
    } else {
        assert_ok(result, &err);
        ck_assert_double_eq_tol(read.time_budget, parameters[_i].budget, 1e-12);
    }
}
END_TEST

/* ---- `manual` ------------------------------------------------------------------------------- */

/* The points are multiples of 1000, so that no `manual` below equals a job's own site factor. */
#define BY_WAIT "return { score = function(job) return 1000 * (job.wait + job.cpus) end }"

static void check_update(void)
{
    mr_plugin_update(plugin, ++now);
    for (const fake_job *job = fake.jobs; job < fake.jobs + fake.job_count; job++) {
        int64_t wanted = job->manual + 1000 * (now - job->submit + job->cpus);
        if (job->summary.phase == MR_PHASE_PENDING && job->summary.value != wanted)
            ck_assert_int_eq(job->summary.value, wanted);
    }
}

/* As in Slurm, the old record gets the new id. */
static void split(fake_job *array)
{
    array->summary.array_id = array->summary.id;
    touch(array);
    fake.jobs[fake.job_count++] = *array;
    array->summary.id = ++last_id;
}

static void act(uint64_t *seed)
{
    fake_job *job = &fake.jobs[random_below(seed, fake.job_count)];
    int32_t manual = random_below(seed, 2) ? 0 : 1 + (int32_t)random_below(seed, 999);
    switch (random_below(seed, 7)) {
    case 0:
        job = add_job(1 + random_below(seed, 8));
        job->is_held = random_below(seed, 4) == 0;
        /* fall through */
    case 1:
        job->summary.value = job->manual = manual;
        break;
    case 2:
        job->is_held = !job->is_held;
        break;
    case 3:
        job->summary.phase = (mr_phase)random_below(seed, 3);
        return;
    case 4:
        if (!job->summary.array_id || job->summary.array_id == job->summary.id)
            split(job);
        return;
    case 5:
        if (fake.job_count > 5 && job->summary.array_id != job->summary.id)
            memmove(job, job + 1, (size_t)(fake.jobs + --fake.job_count - job) * sizeof *job);
        return;
    default:
        now++;
    }
    touch(job);
}

START_TEST(nothing_is_counted_twice)
{
    uint64_t seed = (uint64_t)_i;
    add_job(1)->summary.value = fake.jobs[0].manual = 17;
    start(BY_WAIT, "10s");
    for (int round = 0; round < 60; round++) {
        for (uint32_t i = random_below(&seed, 20); i > 0; i--)
            act(&seed);
        uint32_t event = random_below(&seed, 6);
        if (event != 0)
            check_update();
        if (event == 1)
            crash();
        if (event == 0 || event == 2)
            mr_plugin_stop(plugin);
        if (event <= 2)
            start(NULL, "10s");
        if (event <= 1)
            check_update();
    }
}
END_TEST

/* From Slurm 23.11 a reload is a restart, which may take less than a second. */
START_TEST(a_job_from_the_second_of_a_restart_may_be_old_or_new)
{
    start(BY_WAIT, "10s");
    check_update();
    touch(add_job(1));
    fake_job *array = add_job(2);
    touch(array);
    mr_plugin_stop(plugin);
    now--;
    start(NULL, "10s");
    fake_job *newcomer = add_job(3);
    newcomer->summary.value = newcomer->manual = 17;
    split(array);
    for (size_t i = 0; i < fake.job_count; i++)
        touch(&fake.jobs[i]);
    check_update();
}
END_TEST

START_TEST(jobs_that_left_are_forgotten)
{
    start(BY_WAIT, "10s");
    add_job(2)->summary.value = fake.jobs[0].manual = 5;
    for (int round = 0; round < 4; round++) {
        while (fake.job_count < 3000)
            add_job(1);
        check_update();
        fake.job_count = 1;
        check_update();
        check_update();
    }
}
END_TEST

/* ---- Policies ------------------------------------------------------------------------------- */

static size_t count_scored(void)
{
    size_t count = 0;
    for (size_t i = 0; i < fake.job_count; i++)
        count += fake.jobs[i].summary.value != 0;
    return count;
}

START_TEST(a_slow_policy_is_left_to_finish_alone)
{
    while (fake.job_count < OVER_BUDGET)
        add_job(1);
    start("local calls = 0 return { score = function() calls = calls + 1\n"
          "for i = 1, 1500 do calls = calls + 1 end return 7 end }",
          "2ms");
    while (!count_scored())
        mr_plugin_update(plugin, ++now);
    ck_assert_uint_lt(count_scored(), OVER_BUDGET);
    while (count_scored() < OVER_BUDGET)
        mr_plugin_update(plugin, ++now);
    for (size_t i = 0; i < fake.job_count; i++)
        ck_assert_int_eq(fake.jobs[i].summary.value, 7);
}
END_TEST

START_TEST(a_policy_that_fails_on_the_queue_is_rejected_after_a_restart)
{
    for (int i = 0; i < 5; i++)
        add_job(1);
    start(BY_WAIT, "10s");
    check_update();
    mr_plugin_stop(plugin);
    start("return { score = function() error('no') end }", "10s");
    check_update();
    assert_contains(fake.last_error, "using the last good policies");
    assert_contains(fake.last_error, "fails for 5 of 5 jobs");
}
END_TEST

/* From Slurm 23.11 every reload is a restart, and a job may arrive before the first update. */
START_TEST(a_new_policy_is_not_accepted_on_one_job)
{
    for (int i = 0; i < 5; i++)
        add_job(1);
    start(BY_WAIT, "10s");
    check_update();
    for (int round = 0; round < 2; round++) {
        mr_plugin_stop(plugin);
        start("return { score = function() error('no') end }", "10s");
        touch(add_job(2));
        ck_assert_int_eq(fake.jobs[fake.job_count - 1].summary.value, 2000);
        check_update();
        assert_contains(fake.last_error, "the last good policies");
    }
    mr_plugin_stop(plugin);
    start("return { score = function() return 7 end }", "10s");
    touch(add_job(2));
    mr_plugin_update(plugin, ++now);
    ck_assert_int_eq(fake.jobs[0].summary.value, 7);
}
END_TEST

START_TEST(a_new_policy_is_not_accepted_on_part_of_the_queue)
{
    while (fake.job_count < OVER_BUDGET)
        add_job(fake.job_count < OVER_BUDGET / 2 - 1 ? 1 : 2);
    start(BY_WAIT, "10s");
    check_update();
    mr_plugin_stop(plugin);
    start("return { score = function(job) assert(job.cpus == 1) end }", "1ms");
    while (mr_plugin_update(plugin, ++now))
        continue;
    mr_plugin_stop(plugin);
    start(NULL, "10s");
    check_update();
}
END_TEST

/* With the short budget, the worker may still be growing the engine when an update must end. */
START_TEST(a_queue_that_outgrows_the_engine_gets_all_its_points)
{
    add_job(1);
    start("return { score = function(job) return 10 * job.cpus end }", _i ? "1ms" : "10s");
    mr_plugin_update(plugin, now);
    while (fake.job_count < FAKE_JOBS_MAX)
        add_job(1 + (int)fake.job_count % 7);
    for (size_t i = 0; i < fake.job_count; i++) {
        while (fake.jobs[i].summary.value == 0)
            mr_plugin_update(plugin, now);
        ck_assert_int_eq(fake.jobs[i].summary.value, 10 * (1 + (int)i % 7));
    }
}
END_TEST

START_TEST(peers_and_update_follow_the_queue)
{
    start("local cpus return { peers = { 'user' }, update = function(p, ctx) cpus = 0\n"
          "for job in ctx.jobs() do cpus = cpus + job.cpus end end,\n"
          "score = function(job) return 100 * cpus + 10 * job.peers.running + job.peers.rank end }",
          "10s");
    for (int cpus = 1; cpus <= 3; cpus++)
        add_job(cpus);
    mr_plugin_update(plugin, ++now);
    ck_assert_int_eq(fake.jobs[2].summary.value, 603);
    fake.jobs[0].summary.phase = MR_PHASE_RUNNING;
    mr_plugin_update(plugin, ++now);
    ck_assert_int_eq(fake.jobs[0].summary.value, 601);
    ck_assert_int_eq(fake.jobs[2].summary.value, 512);
    touch(add_job(1));
    ck_assert_int_eq(fake.jobs[3].summary.value, 513);
}
END_TEST

START_TEST(policies_see_a_changed_partition)
{
    start("return { score = function(job) return job.time_limit end }", "10s");
    add_job(1);
    for (; fake.max_time <= 180; fake.max_time += 60) {
        mr_plugin_update(plugin, ++now);
        ck_assert_int_eq(fake.jobs[0].summary.value, fake.max_time);
    }
}
END_TEST

/* A hook that waited for the stalled worker would never return. */
START_TEST(reconfiguring_does_not_wait_for_a_busy_worker)
{
    start(BY_WAIT, "10s");
    add_job(1);
    check_update();
    sem_init(&fake.has_stalled, 0, 0);
    sem_init(&fake.may_go_on, 0, 0);
    fake.stalls_after_loading = true;
    char hasty[sizeof params];
    snprintf(hasty, sizeof hasty, "config=%s,time_budget=1ms", path_of("site.yaml"));
    mr_plugin_reconfigure(plugin, hasty, now);
    sem_wait(&fake.has_stalled);
    save("site.lua", "return { score = function() return 7 end }");
    mr_plugin_reconfigure(plugin, hasty, now);
    fake.stalls_after_loading = false;
    sem_post(&fake.may_go_on);
    while (fake.jobs[0].summary.value != 7)
        mr_plugin_update(plugin, ++now);
}
END_TEST

static bool directory_is_down;

/* Replaces the C library's function, as a directory service that can fail. */
int getpwuid_r(uid_t uid, struct passwd *resultbuf, char *buffer, size_t buflen,
               struct passwd **result)
{
    snprintf(buffer, buflen, "ann");
    *resultbuf = (struct passwd){.pw_uid = uid, .pw_name = buffer};
    *result = directory_is_down ? NULL : resultbuf;
    return directory_is_down ? EIO : 0;
}

START_TEST(a_name_that_could_not_be_found_is_looked_up_again)
{
    start("return { score = function(job) return job.user == 'ann' and 2 or 1 end }", "10s");
    directory_is_down = true;
    touch(add_job(1));
    ck_assert_int_eq(fake.jobs[0].summary.value, 1);
    directory_is_down = false;
    touch(add_job(1));
    ck_assert_int_eq(fake.jobs[1].summary.value, 2);
    mr_plugin_update(plugin, ++now);
    ck_assert_int_eq(fake.jobs[0].summary.value, 2);
}
END_TEST

static void *reconfigure_often(void *unused)
{
    for (int i = 0; i < 50; i++)
        mr_plugin_reconfigure(plugin, params, START);
    return unused;
}

START_TEST(reconfiguring_may_race_with_the_job_hooks)
{
    start(BY_WAIT, "10s");
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, reconfigure_often, NULL), 0);
    for (int i = 0; i < 200; i++) {
        touch(add_job(1));
        check_update();
    }
    pthread_join(thread, NULL);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    add_table_test(tests, parameters_are_read_or_rejected, parameters);
    tcase_add_loop_test(tests, nothing_is_counted_twice, 0, SEED_COUNT(12));
    tcase_add_test(tests, a_job_from_the_second_of_a_restart_may_be_old_or_new);
    tcase_add_test(tests, jobs_that_left_are_forgotten);
    tcase_add_test(tests, a_slow_policy_is_left_to_finish_alone);
    tcase_add_test(tests, a_policy_that_fails_on_the_queue_is_rejected_after_a_restart);
    tcase_add_test(tests, a_new_policy_is_not_accepted_on_one_job);
    tcase_add_test(tests, a_new_policy_is_not_accepted_on_part_of_the_queue);
    tcase_add_loop_test(tests, a_queue_that_outgrows_the_engine_gets_all_its_points, 0, 2);
    tcase_add_test(tests, peers_and_update_follow_the_queue);
    tcase_add_test(tests, policies_see_a_changed_partition);
    tcase_add_test(tests, reconfiguring_does_not_wait_for_a_busy_worker);
    tcase_add_test(tests, a_name_that_could_not_be_found_is_looked_up_again);
    tcase_add_test(tests, reconfiguring_may_race_with_the_job_hooks);
}
