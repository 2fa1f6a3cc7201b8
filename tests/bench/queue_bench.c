/* Submit, take and finish through the public calls, against a bare heap with a hash table. */
#include "tests/bench/baselines.h"
#include "tests/bench/bench.h"
#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOBS_A_SECOND = 100 };

/* Both queues get the same ids and priorities, and have their memory before the clock starts. */
typedef struct {
    size_t jobs;
    size_t priorities; /* How many distinct ones; 0 for all. */
    uint64_t submitted;
    char id[16];
    mr_engine *engine;
    bare_queue *bare;
    const char *(*bare_take)(bare_queue *);
} workload;

/* Counts in decimal, in place, so that making ids costs next to nothing. */
static const char *next_id(workload *w)
{
    for (char *digit = w->id + 8; ++*digit > '9'; digit--)
        *digit = '0';
    return w->id;
}

static uint32_t next_priority(workload *w)
{
    uint64_t seed = w->submitted++;
    uint32_t random = (uint32_t)random_next(&seed);
    return 1 + (w->priorities ? (uint32_t)(random * w->priorities >> 32) : random / 2);
}

static mr_time clock_of(const workload *w)
{
    return BENCH_NOW + (mr_time)(w->submitted / JOBS_A_SECOND);
}

static void submit(workload *w, mr_job *job)
{
    mr_error err;
    job->id = next_id(w);
    job->fixed_priority = next_priority(w);
    job->submit = clock_of(w);
    if (mr_submit(w->engine, job, job->submit, &err) < 0)
        bench_require(false, &err);
}

static void take_and_finish(workload *w)
{
    mr_error err;
    mr_time now = clock_of(w);
    if (mr_finish(w->engine, mr_take(w->engine, NULL, now)->id, now, &err) < 0)
        bench_require(false, &err);
}

static void fill(workload *w)
{
    mr_job job = mr_job_defaults();
    for (size_t i = 0; i < w->jobs; i++)
        submit(w, &job);
}

static void fill_and_drain(void *data)
{
    workload *w = data;
    fill(w);
    for (size_t i = 0; i < w->jobs; i++)
        take_and_finish(w);
}

static void one_in_one_out(void *data)
{
    workload *w = data;
    mr_job job = mr_job_defaults();
    for (size_t i = 0; i < w->jobs; i++) {
        submit(w, &job);
        take_and_finish(w);
    }
}

static void bare_fill(workload *w)
{
    for (size_t i = 0; i < w->jobs; i++)
        bare_queue_submit(w->bare, next_id(w), next_priority(w));
}

static void bare_fill_and_drain(void *data)
{
    workload *w = data;
    bare_fill(w);
    for (size_t i = 0; i < w->jobs; i++)
        bare_queue_finish(w->bare, w->bare_take(w->bare));
}

static void bare_one_in_one_out(void *data)
{
    workload *w = data;
    for (size_t i = 0; i < w->jobs; i++) {
        bare_queue_submit(w->bare, next_id(w), next_priority(w));
        bare_queue_finish(w->bare, w->bare_take(w->bare));
    }
}

/* Gives our time. */
static double race(const char *what, bench_runner ours, bench_runner bare)
{
    const workload *w = ours.data;
    bench_runner runners[] = {ours, bare};
    bench_race(runners, MR_COUNT(runners), w->jobs, bench_rounds(4 * w->jobs));
    char title[64];
    snprintf(title, sizeof title, "%s; %s", what, w->priorities ? "10 priorities" : "all distinct");
    bench_within(title, w->jobs, runners[0].time, runners[1].time, 1.5);
    return runners[0].time;
}

static void compare(size_t jobs, size_t priorities)
{
    mr_error err;
    workload ours = {jobs, priorities, 0, "100000000", mr_engine_new(NULL, &err), NULL, NULL};
    workload bare = {jobs,           priorities, 0, "100000000", NULL, bare_queue_new(jobs + 1),
                     bare_queue_take};
    bench_require(ours.engine, &err);
    double drained = race("fill, then drain", (bench_runner){fill_and_drain, &ours, 0},
                          (bench_runner){bare_fill_and_drain, &bare, 0});
    if (jobs == bench_sizes[0]) {
        bare.bare_take = bare_queue_take_by_rescan;
        double began = bench_cpu_seconds();
        bare_fill_and_drain(&bare);
        bench_beside("  the same, beside a rescan", jobs, drained,
                     (bench_cpu_seconds() - began) * 1e9 / (double)jobs);
        bare.bare_take = bare_queue_take;
    }

    fill(&ours);
    bare_fill(&bare);
    race("one in, one out", (bench_runner){one_in_one_out, &ours, 0},
         (bench_runner){bare_one_in_one_out, &bare, 0});
    mr_engine_free(ours.engine);
    bare_queue_free(bare.bare);
}

int main(void)
{
    bench_heading("Submit, take and finish, in ns a job, against a binary heap and a hash table");
    for (size_t i = 0; i < MR_COUNT(bench_sizes); i++) {
        compare(bench_sizes[i], 10);
        compare(bench_sizes[i], 0);
    }
    return EXIT_SUCCESS;
}
