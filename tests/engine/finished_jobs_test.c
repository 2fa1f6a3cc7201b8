/* Compares the sliding totals of finished jobs with a twin that adds them up afresh. */
#include "engine/site_factors/finished_jobs.h"
#include "tests/support/random.h"
#include "tests/support/suite.h"

#include <string.h>

enum { JOBS = 400 };

typedef struct {
    mr_job job;
    mr_time start;
    mr_time end;
} run;

static const char *const names[] = {"alice", "bob", "carol", ""};

static mr_history_totals add_up(const run *runs, size_t count, mr_owner_kind kind, const char *name,
                                mr_time from, mr_time to)
{
    mr_history_totals totals = {0};
    for (const run *r = runs; r < runs + count; r++) {
        if (strcmp(kind == MR_OF_USER ? r->job.user : r->job.account, name) != 0 ||
            r->end <= from || r->end > to)
            continue;
        totals.jobs++;
        totals.cpu_seconds += (double)((r->end - r->start) * r->job.cpus);
        totals.gpu_seconds += (double)((r->end - r->start) * r->job.gpus);
        if (r->job.time_limit != MR_UNLIMITED) {
            totals.limit_seconds += (double)r->job.time_limit;
            totals.used_seconds += (double)MR_MIN(r->end - r->start, r->job.time_limit);
        }
    }
    return totals;
}

static run random_run(uint64_t *seed, mr_time end)
{
    run r = {mr_job_defaults(), end - random_below(seed, 90), end};
    r.job.user = RANDOM_ITEM(seed, names);
    r.job.account = RANDOM_ITEM(seed, names);
    r.job.cpus = 1 + random_below(seed, 64);
    r.job.gpus = random_below(seed, 4);
    r.job.time_limit = random_below(seed, 5) ? 1 + (mr_time)random_below(seed, 100) : MR_UNLIMITED;
    return r;
}

START_TEST(a_window_moves_both_ways_over_jobs_that_come_in_any_order)
{
    static const mr_time lengths[] = {1, 30, 500};
    static run runs[JOBS];
    uint64_t seed = (uint64_t)_i + 1;
    mr_finished_jobs history = {0};
    mr_time clock = 1000;
    for (size_t count = 1; count <= JOBS; count++) {
        clock += random_below(&seed, 4);
        run *r = &runs[count - 1];
        *r = random_run(&seed, clock - (random_below(&seed, 10) ? 0 : random_below(&seed, 200)));
        ck_assert_int_eq(mr_finished_jobs_add(&history, &r->job, r->start, r->end, NULL), 0);

        mr_time length = RANDOM_ITEM(&seed, lengths), now = clock + 20 - random_below(&seed, 60);
        ck_assert_int_eq(mr_finished_jobs_add_window(&history, length, NULL), 0);
        const mr_history_window *window = mr_finished_jobs_window(&history, length, now);
        mr_owner_kind kind = random_below(&seed, MR_OWNER_KINDS);
        const char *name = RANDOM_ITEM(&seed, names);
        mr_history_totals got = mr_finished_jobs_totals(&history, window, kind, name);
        mr_history_totals want = add_up(runs, count, kind, name, now - length, now);
        ck_assert(got.jobs == want.jobs && got.limit_seconds == want.limit_seconds &&
                  got.used_seconds == want.used_seconds && got.cpu_seconds == want.cpu_seconds &&
                  got.gpu_seconds == want.gpu_seconds);
    }
    mr_finished_jobs_clear(&history);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_window_moves_both_ways_over_jobs_that_come_in_any_order, 0, 5);
}
