/* Native policies against `--interpret`: the corpus of ordinary policies, and those in costly/,
 * which are written to make a kernel lose. Every job has its own name, id and comment.
 * Arguments, if any, are the policy files to try instead. */
#include "engine/internal.h"
#include "lua/policy.h"
#include "tests/bench/bench.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

enum { PERIOD = 31, PARTS = 10, LONG_QUEUE = 10000, SHORT_QUEUE = 20 };

#define TARGET 1.2

typedef enum { FIRST_PASS, LATER_PASSES, SHORT_PASSES, ARRIVALS, CASE_COUNT } bench_case;

/* The two sides take many short turns, so that a busy spell slows both alike. */
static const struct {
    const char *name;
    uint32_t jobs;
    uint32_t turns;
    uint32_t steps; /* In each turn: parts of a pass, whole passes or single jobs. */
} cases[CASE_COUNT] = {
    {"first pass", LONG_QUEUE, PARTS, 1},
    {"later passes", LONG_QUEUE, 2 * PARTS, 1},
    {"short passes", SHORT_QUEUE, 50, 10},
    {"one at a time", SHORT_QUEUE, 100, 100},
};

typedef struct {
    mr_engine *engine;
    mr_factor *factor;
    mr_view view;
} contestant;

/* For each case a ratio, and then the milliseconds of the first compilation. */
enum { COMPILING = CASE_COUNT, FIGURE_COUNT };

static void submit_jobs(mr_engine *engine, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bench_job made;
        char comment[80];
        bench_make_job(&made, i, count);
        snprintf(made.name, sizeof made.name, "train_%u_v%u", (unsigned)i, (unsigned)i % 9);
        snprintf(comment, sizeof comment, "Sweep %zu of the second series, prio=%zu", i, i % 7);
        made.job.comment = comment;
        mr_error err;
        bench_require(mr_submit(engine, &made.job, BENCH_NOW, &err) == 0, &err);
    }
}

/* A pass over no jobs compiles the policy, so that is timed apart from the jobs' first pass. */
static void open_engine(contestant *c, const char *path, bool interpret, size_t jobs)
{
    mr_error err;
    mr_policy *policy = mr_policy_open(path, &(mr_policy_options){.interpret = interpret}, &err);
    bench_require(policy, &err);
    mr_scorer scorer = mr_policy_scorer(policy);
    mr_site_factor factor = mr_site_factor_defaults();
    factor.name = "policy";
    mr_rules *rules = bench_rules();
    bench_require(mr_rules_add_scorer(rules, &factor, &scorer, &err) == 0, &err);
    c->engine = bench_engine(rules, 0);
    c->factor = c->engine->factors->items[0];
    submit_jobs(c->engine, jobs);
    if (c->factor->peers.field_count)
        mr_peers_rank(&c->factor->peers, &c->engine->fifo, &c->engine->order.sorter);
    c->view = mr_engine_view(c->engine, BENCH_NOW);
}

static void take_step(contestant *c, bench_case which, uint32_t step)
{
    uint32_t jobs = cases[which].jobs, parts = jobs == LONG_QUEUE ? PARTS : 1;
    if (which == ARRIVALS) {
        mr_factor_score(c->factor, &c->view, &(mr_selection){&(uint32_t){step % jobs}, 1, false});
        return;
    }
    if (step % parts == 0) {
        c->view.now += PERIOD;
        mr_factor_update(c->factor, &c->engine->jobs, &c->view);
    }
    mr_factor_score_run(c->factor, &c->view, step % parts * (jobs / parts), jobs / parts);
}

/* Returns the time of the first contestant over that of the second. */
static double race(contestant pair[2], bench_case which)
{
    double seconds[2] = {0};
    for (uint32_t turn = 0; turn < cases[which].turns; turn++) {
        for (uint32_t i = 0; i < 2; i++) {
            uint32_t side = (turn + i) % 2;
            double began = bench_cpu_seconds();
            for (uint32_t step = 0; step < cases[which].steps; step++)
                take_step(&pair[side], which, turn * cases[which].steps + step);
            seconds[side] += bench_cpu_seconds() - began;
        }
    }
    bench_require(pair[0].factor->failing == pair[1].factor->failing,
                  &(mr_error){.text = "the kernel and the interpreter fail for other jobs"});
    return seconds[0] / seconds[1];
}

/* Races case `first` and the next, which has the same queue. Returns false if the policy is not
 * native. */
static bool race_twice(const char *path, bench_case first, double figures[FIGURE_COUNT])
{
    contestant pair[2];
    for (int i = 0; i < 2; i++)
        open_engine(&pair[i], path, i == 1, cases[first].jobs);
    bool is_native = mr_factor_is_native(pair[0].factor);
    figures[COMPILING] = 1000 * (pair[0].factor->cpu_seconds - pair[1].factor->cpu_seconds);
    for (bench_case which = first; is_native && which <= first + 1; which++)
        figures[which] = race(pair, which);
    for (int i = 0; i < 2; i++)
        mr_engine_free(pair[i].engine);
    return is_native;
}

static double median(double a, double b, double c)
{
    return MR_MAX(MR_MIN(a, b), MR_MIN(MR_MAX(a, b), c));
}

typedef struct {
    double figure;
    const char *policy;
} worst_case;

static void keep_worse(worst_case *worst, double figure, const char *policy)
{
    if (figure > worst->figure)
        *worst = (worst_case){figure, policy};
}

static void compare(const char *path, worst_case worst[FIGURE_COUNT])
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    double rounds[3][FIGURE_COUNT] = {0};
    for (size_t i = 0; i < MR_COUNT(rounds); i++) {
        if (!race_twice(path, SHORT_PASSES, rounds[i]) || !race_twice(path, FIRST_PASS, rounds[i]))
            return;
    }
    printf("  %-28s", name);
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        double figure = median(rounds[0][i], rounds[1][i], rounds[2][i]);
        printf(i == COMPILING ? " %11.2f ms\n" : " %13.2fx", figure);
        keep_worse(&worst[i], figure, name);
    }
    fflush(stdout);
}

static void print_worst(const worst_case worst[FIGURE_COUNT])
{
    printf("\nThe worst ratios\n");
    for (bench_case which = 0; which < CASE_COUNT; which++)
        printf("  %-14s %6u jobs %6.2fx  within %gx: %-6s  %s\n", cases[which].name,
               cases[which].jobs, worst[which].figure, TARGET,
               worst[which].figure <= TARGET ? "met" : "MISSED", mr_or_empty(worst[which].policy));
    printf("  The first compilation, which is made once, took at most %.2f ms: %s\n",
           worst[COMPILING].figure, mr_or_empty(worst[COMPILING].policy));
}

int main(int argc, char **argv)
{
    glob_t found = {0};
    glob(SOURCE_DIR "/tests/bench/costly/*.lua", 0, NULL, &found);
    glob(SOURCE_DIR "/tests/lua/corpus/*.lua", GLOB_APPEND, NULL, &found);
    printf("\nThe time of a native policy over its time when interpreted\n  %-28s", "");
    for (bench_case which = 0; which < CASE_COUNT; which++)
        printf(" %14s", cases[which].name);
    printf(" %14s\n", "compiling");
    worst_case worst[FIGURE_COUNT] = {0};
    for (char **path = argc > 1 ? argv + 1 : found.gl_pathv; path && *path; path++)
        compare(*path, worst);
    print_worst(worst);
    globfree(&found);
    return 0;
}
