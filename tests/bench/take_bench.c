/* Takes that must pass over jobs, and takes from a queue tree, at a million jobs. */
#include "tests/bench/bench.h"
#include "tests/support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { JOBS = 1000000, TAKES = 10000, ROUNDS = 5, QUEUES = 10000 };

static mr_error err;

static void finish(mr_engine *engine, const mr_row *row)
{
    bench_require(row && mr_finish(engine, row->id, BENCH_NOW, &err) == 0, &err);
}

/* Like bench_race, but it runs each exactly ROUNDS times, since every run uses up jobs. */
static void race(bench_runner *runners, size_t count)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (bench_runner *r = runners; r < runners + count; r++) {
            double began = bench_cpu_seconds();
            r->run(r->data);
            double time = (bench_cpu_seconds() - began) * 1e9 / TAKES;
            r->time = round ? MR_MIN(r->time, time) : time;
        }
    }
}

/* ---- Takes that fit ---- */

typedef struct {
    mr_engine *engine;
    mr_offer offer;
    int expected; /* Jobs that each take starts. */
} fit_workload;

/* A large job needs either many CPUs or many GPUs, so no one limit rules out all of them, and
 * nearly every job has its own amount of memory. The small jobs have the lowest priority. */
static mr_engine *engine_of_large_jobs(mr_rules *rules, size_t small_jobs)
{
    mr_engine *engine = mr_engine_new(rules, &err);
    uint64_t seed = 1;
    for (size_t i = 0; i < JOBS; i++) {
        char id[16];
        snprintf(id, sizeof id, "%zu", i);
        mr_job job = mr_job_defaults();
        job.id = id;
        job.submit = BENCH_NOW - JOBS + (mr_time)i;
        job.fixed_priority = 1;
        job.memory = 1000;
        if (i >= small_jobs) {
            job.fixed_priority = 2 + random_below(&seed, 100000);
            job.memory += random_below(&seed, 64000);
            *(i % 2 ? &job.cpus : &job.gpus) = 8 + random_below(&seed, 56);
        }
        bench_require(engine && mr_submit(engine, &job, BENCH_NOW, &err) == 0, &err);
    }
    mr_pass(engine, BENCH_NOW);
    return engine;
}

static void take_fitting(void *data)
{
    fit_workload *w = data;
    for (int i = 0; i < TAKES; i++) {
        const mr_row *row;
        int count = mr_take_fitting(w->engine, &w->offer, BENCH_NOW, &row, 1, &err);
        bench_require(count == w->expected, &err);
        if (count)
            finish(w->engine, row);
    }
}

static mr_offer offer_of(int64_t cpus, int64_t gpus, int64_t memory)
{
    mr_offer offer = mr_offer_defaults();
    offer.cpus = cpus;
    offer.gpus = gpus;
    offer.memory = memory;
    return offer;
}

static double time_scan(mr_engine *engine, const mr_offer *offer)
{
    double began = bench_cpu_seconds();
    mr_walk(engine, NULL);
    for (const mr_row *row; (row = mr_next_row(engine));) {
        const mr_job *job = mr_get_job(engine, row->id);
        if (job->cpus <= offer->cpus && job->gpus <= offer->gpus && job->memory <= offer->memory)
            break;
    }
    return (bench_cpu_seconds() - began) * 1e9;
}

static double time_one_search(const fit_workload *w)
{
    const mr_row *row;
    double began = bench_cpu_seconds();
    bench_require(mr_best_fitting(w->engine, &w->offer, &row, &err) >= 0, &err);
    return (bench_cpu_seconds() - began) * 1e9;
}

/* Each of these takes bypasses nearly a million jobs. */
static void compare_with_bypass_counts(double without)
{
    mr_rules *rules = bench_add_policy(mr_rules_new(&err), "bypass");
    fit_workload last = {engine_of_large_jobs(rules, (size_t)ROUNDS * TAKES),
                         offer_of(4, 4, 100000), 1};
    bench_runner runner = {take_fitting, &last, 0};
    race(&runner, 1);
    bench_beside("the last fits, counting bypasses", JOBS, runner.time, without);
    mr_engine_free(last.engine);
}

/* The take whose first job fits has an engine of its own, which never builds an index. */
static void compare_fits(void)
{
    fit_workload first = {engine_of_large_jobs(NULL, 0), offer_of(64, 64, 100000), 1};
    fit_workload last = {engine_of_large_jobs(NULL, (size_t)ROUNDS * TAKES), offer_of(4, 4, 100000),
                         1};
    double building = time_one_search(&last);
    bench_runner runners[] = {{take_fitting, &first, 0}, {take_fitting, &last, 0}};
    race(runners, MR_COUNT(runners));
    fit_workload none = {last.engine, last.offer, 0}; /* The small jobs are all gone by now. */
    bench_runner others[] = {{take_fitting, &none, 0},
                             {take_fitting, &(fit_workload){last.engine, first.offer, 1}, 0}};
    race(others, MR_COUNT(others));
    bench_within("none fits, against the first", JOBS, others[0].time, runners[0].time, 10);
    bench_within("the last fits, against the first", JOBS, runners[1].time, runners[0].time, 10);
    bench_beside("the first fits, with an index", JOBS, others[1].time, runners[0].time);
    double scan = time_scan(none.engine, &none.offer);
    bench_beside("none fits, beside a scan", JOBS, others[0].time, scan);
    bench_beside("building the index, beside a scan", JOBS, building, scan);
    mr_pass(none.engine, BENCH_NOW);
    bench_beside("first after a pass, beside a scan", JOBS, time_one_search(&none), scan);
    mr_engine_free(first.engine);
    mr_engine_free(last.engine);
    compare_with_bypass_counts(runners[1].time);
}

/* ---- Takes from a tree ---- */

/* The tree has 100 tenants with 100 leaves each. Every leaf has an offset. */
static void name_queue(char *name, size_t size, unsigned leaf)
{
    snprintf(name, size, "root.t%u.q%u", leaf / 100, leaf % 100);
}

static int64_t offset_of(unsigned leaf)
{
    return leaf * 7 % 1000;
}

static mr_engine *engine_with_queues(bool has_tree, uint32_t *priorities)
{
    char name[32], id[16];
    mr_rules *rules = mr_rules_new(&err);
    for (unsigned leaf = 0; has_tree && leaf < QUEUES; leaf++) {
        name_queue(name, sizeof name, leaf);
        mr_queue queue = {sizeof queue, name, offset_of(leaf), false};
        bench_require(rules && mr_rules_set_queue(rules, &queue, &err) == 0, &err);
    }
    mr_engine *engine = mr_engine_new(rules, &err);
    uint64_t seed = 2;
    for (unsigned i = 0; i < JOBS; i++) {
        snprintf(id, sizeof id, "%u", i);
        name_queue(name, sizeof name, i % QUEUES);
        mr_job job = mr_job_defaults();
        job.id = id;
        job.queue = name;
        job.submit = BENCH_NOW - JOBS + i;
        job.fixed_priority = priorities[i] = 1 + random_below(&seed, 1000000);
        bench_require(engine && mr_submit(engine, &job, BENCH_NOW, &err) == 0, &err);
    }
    mr_pass(engine, BENCH_NOW);
    return engine;
}

static void take_best(void *engine)
{
    for (int i = 0; i < TAKES; i++)
        finish(engine, mr_take(engine, NULL, BENCH_NOW));
}

/* The baseline keeps each queue's highest priority and, after a take, rescans the jobs of that leaf
 * and the children of each queue above it. It has no ids, states or other fields to keep. */
typedef struct {
    uint32_t jobs[QUEUES][JOBS / QUEUES];
    int64_t leaves[100][100];
    int64_t tenants[100];
} rescanned_tree;

static unsigned highest_of(const int64_t *shown)
{
    unsigned best = 0;
    for (unsigned i = 1; i < 100; i++)
        best = shown[i] > shown[best] ? i : best;
    return best;
}

static uint32_t *best_job(rescanned_tree *tree, unsigned leaf)
{
    uint32_t *best = tree->jobs[leaf];
    for (uint32_t *job = best; job < tree->jobs[leaf] + JOBS / QUEUES; job++)
        best = *job > *best ? job : best;
    return best;
}

static void rescan(rescanned_tree *tree, unsigned leaf)
{
    int64_t *siblings = tree->leaves[leaf / 100];
    siblings[leaf % 100] = *best_job(tree, leaf) + offset_of(leaf);
    tree->tenants[leaf / 100] = siblings[highest_of(siblings)];
}

static void take_by_rescan(void *data)
{
    rescanned_tree *tree = data;
    for (int i = 0; i < TAKES; i++) {
        unsigned tenant = highest_of(tree->tenants);
        unsigned leaf = 100 * tenant + highest_of(tree->leaves[tenant]);
        *best_job(tree, leaf) = 0;
        rescan(tree, leaf);
    }
}

static double time_walk(mr_engine *engine)
{
    double began = bench_cpu_seconds();
    for (mr_walk(engine, NULL); mr_next_row(engine);)
        continue;
    return (bench_cpu_seconds() - began) * 1e9 / JOBS;
}

static void compare_trees(void)
{
    uint32_t *priorities = bench_alloc(JOBS, sizeof *priorities);
    mr_engine *tree = engine_with_queues(true, priorities);
    mr_engine *flat = engine_with_queues(false, priorities);
    rescanned_tree *baseline = bench_alloc(1, sizeof *baseline);
    for (unsigned i = 0; i < JOBS; i++)
        baseline->jobs[i % QUEUES][i / QUEUES] = priorities[i];
    for (unsigned leaf = 0; leaf < QUEUES; leaf++)
        rescan(baseline, leaf);
    bench_runner runners[] = {
        {take_best, tree, 0}, {take_best, flat, 0}, {take_by_rescan, baseline, 0}};
    race(runners, MR_COUNT(runners));
    bench_within("10,000 queues, against flat", JOBS, runners[0].time, runners[1].time, 3);
    bench_beside("  the same, beside a bare rescan", JOBS, runners[0].time, runners[2].time);
    bench_beside("a row of a walk, beside flat", JOBS, time_walk(tree), time_walk(flat));
    mr_engine_free(tree);
    mr_engine_free(flat);
    free(baseline);
    free(priorities);
}

int main(void)
{
    bench_heading("Take and finish, in ns a take");
    compare_fits();
    compare_trees();
    return EXIT_SUCCESS;
}
