/* A whole pass, against the least that one could be: one fused loop and one radix sort. */
#include "tests/bench/baselines.h"
#include "tests/bench/bench.h"
#include "tests/support/random.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    mr_engine *engine;
    size_t jobs;
    size_t *indices; /* Of the jobs in the queue. */
    size_t submitted;
    uint64_t seed;
} queue;

/* A pass a second later, and then the highest priority of every partition and application. */
static void pass(void *engine)
{
    static const mr_error empty = {MR_ENOENT, "a partition or an application has no job"};
    static char applications[BENCH_APPLICATIONS][8];
    mr_pass(engine, BENCH_NOW + (mr_time)mr_get_counters(engine)->passes);
    bench_require(mr_best(engine, NULL), &empty);
    for (size_t i = 0; i < MR_COUNT(bench_partitions); i++)
        bench_require(mr_max_priority(engine, MR_IN_PARTITION, bench_partitions[i]), &empty);
    for (int i = 0; i < BENCH_APPLICATIONS; i++) {
        if (!*applications[i])
            snprintf(applications[i], sizeof applications[i], "app%u", (unsigned char)i);
        bench_require(mr_max_priority(engine, MR_IN_APPLICATION, applications[i]), &empty);
    }
}

/* Gives the baseline's time. */
static double race_with_baseline(mr_engine *engine, size_t jobs)
{
    bench_runner ours = {pass, engine, 0};
    double time = bare_pass_time(engine, jobs, &ours);
    bench_within("all factors, order, histograms", jobs, ours.time, time,
                 jobs < 1000000 ? 2.5 : 1.5);
    return time;
}

/* Replaces randomly chosen jobs, half as many as there are, so that slots end up in no order. */
static void churn(queue *q)
{
    mr_error err;
    for (size_t left = q->jobs / 2; left > 0; left--) {
        size_t *index = &q->indices[random_below(&q->seed, q->jobs)];
        bench_job made;
        bench_make_job(&made, *index, q->jobs);
        bench_require(mr_cancel(q->engine, made.id, BENCH_NOW, &err) == 0, &err);
        *index = q->submitted++;
        bench_make_job(&made, *index, q->jobs);
        made.job.submit = BENCH_NOW;
        made.job.eligible = BENCH_NOW - random_below(&q->seed, 604800);
        bench_require(mr_submit(q->engine, &made.job, BENCH_NOW, &err) == 0, &err);
    }
}

/* Only the first pass after each round of churn counts, as it has the tidying to do. */
static double time_after_churn(mr_engine *engine, size_t jobs)
{
    enum { ROUNDS_TO_SHUFFLE = 4, LEAST_ROUNDS = 5, JOBS_IN_ALL = 3000000 };
    queue q = {engine, jobs, bench_alloc(jobs, sizeof(size_t)), jobs, 1};
    for (size_t i = 0; i < jobs; i++)
        q.indices[i] = i;
    double best = INFINITY;
    size_t rounds = ROUNDS_TO_SHUFFLE + MR_MAX(LEAST_ROUNDS, JOBS_IN_ALL / jobs);
    for (size_t round = 0; round < rounds; round++) {
        churn(&q);
        double began = bench_cpu_seconds();
        pass(engine);
        if (round >= ROUNDS_TO_SHUFFLE)
            best = fmin(best, bench_cpu_seconds() - began);
    }
    free(q.indices);
    return best * 1e9 / (double)jobs;
}

static double resident_bytes(void)
{
    malloc_trim(0);
    return bench_memory(getpid(), "RssAnon");
}

int main(void)
{
    double bytes[MR_COUNT(bench_sizes)];
    bench_heading("A whole pass, in ns a job, against a fused xfactor loop plus a radix sort");
    for (size_t i = 0; i < MR_COUNT(bench_sizes); i++) {
        size_t jobs = bench_sizes[i];
        mr_rules *rules = bench_rules_with_xfactor();
        double before = resident_bytes();
        mr_engine *engine = bench_engine(rules, jobs);
        pass(engine);
        bytes[i] = (resident_bytes() - before) / (double)jobs;
        double baseline = race_with_baseline(engine, jobs);
        bench_within("the same, after heavy churn", jobs, time_after_churn(engine, jobs), baseline,
                     4);
        mr_engine_free(engine);
    }
    bench_heading("Resident memory, in bytes a job, against a budget");
    for (size_t i = 0; i < MR_COUNT(bench_sizes); i++)
        bench_within("the engine, after a pass", bench_sizes[i], bytes[i], 400, 1);
    return EXIT_SUCCESS;
}
