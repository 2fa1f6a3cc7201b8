/* The plugin's policies that need Slurm's accounting, with a script in place of sacct. */
#include "tests/slurm/plugin_fixture.h"
#include "tests/support/suite.h"

#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#define PAST_POLICY                                                                                \
    "return { needs = { history = '1h', bypassed = true },\n"                                      \
    "score = function(job) return 100 + 10 * job.user_finished_jobs + job.bypassed end }"
#define PRINT_HEADER                                                                               \
    "echo "                                                                                        \
    "'JobID|User|Account|Partition|State|Submit|Start|End|Timelimit|ReqTRES|Priority|Flags'\n"
/* The fake controller's jobs belong to user 0. */
#define PRINT_JOB                                                                                  \
    "echo '9|root|lab|batch|COMPLETED|1700000000|1700000005|1700000006|00:01:00|cpu=1|50|"         \
    "SchedBackfill'\n"

static void script_sacct(const char *commands)
{
    char text[512], path[128];
    snprintf(text, sizeof text, "#!/bin/sh\ncd %s\n%s", directory, commands);
    save("next", text);
    snprintf(path, sizeof path, "%s", path_of("next"));
    ck_assert(chmod(path, 0700) == 0 && rename(path, path_of("sacct")) == 0);
}

static void update_until_value(const fake_job *job, int32_t value)
{
    while (job->summary.value != value) {
        mr_plugin_update(plugin, now);
        sched_yield();
    }
}

START_TEST(jobs_keep_their_points_until_sacct_answers)
{
    ck_assert_int_eq(mkfifo(path_of("go"), 0600), 0);
    script_sacct(": <go\n" PRINT_HEADER PRINT_JOB);
    add_job(1)->priority = 50;
    add_job(1)->priority = 51;
    now += 10;
    start(PAST_POLICY, "10s");
    for (int i = 0; i < 3; i++) {
        ck_assert(mr_plugin_update(plugin, now));
        touch(&fake.jobs[0]);
        ck_assert_int_eq(fake.jobs[0].summary.value, 0);
    }
    save("go", "");
    update_until_value(&fake.jobs[0], 110);
    ck_assert_int_eq(fake.jobs[1].summary.value, 111);

    /* The next sacct never answers, which delays neither an update nor the stop. */
    fake.jobs[0].priority = 60;
    ck_assert(!mr_plugin_update(plugin, now));
    ck_assert_int_eq(fake.jobs[0].summary.value, 111);
}
END_TEST

static const char *const failures_of_sacct[][2] = {
    {"echo 'sacct: error: Problem talking to the database' >&2; exit 1", "Problem talking"},
    {PRINT_HEADER "echo 'sacct: error: DBD_GET_JOBS_COND failure: Gone' >&2", "no answer from"},
    {PRINT_HEADER, "sacct lists no jobs, although some are running"},
};

static void update_until_error(const char *text)
{
    while (!strstr(fake.last_error, text)) {
        mr_plugin_update(plugin, now);
        sched_yield();
    }
}

START_TEST(a_failure_of_sacct_is_no_empty_history)
{
    script_sacct(failures_of_sacct[_i][0]);
    add_job(1);
    add_job(1)->summary.phase = MR_PHASE_RUNNING;
    now += 600;
    start(PAST_POLICY, "10s");
    update_until_error("the policies that need it do not run yet");
    assert_contains(fake.last_error, failures_of_sacct[_i][1]);
    ck_assert_int_eq(fake.jobs[0].summary.value, 0);
    script_sacct(PRINT_HEADER PRINT_JOB);
    update_until_value(&fake.jobs[0], 110);
    script_sacct(failures_of_sacct[_i][0]);
    update_until_error("the policies see what it said last");
    ck_assert_int_eq(fake.jobs[0].summary.value, 110);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, jobs_keep_their_points_until_sacct_answers);
    add_table_test(tests, a_failure_of_sacct_is_no_empty_history, failures_of_sacct);
}
