/* Native policies against `--interpret`: the corpus of ordinary policies, and those in costly/,
 * which are written to make a kernel lose. Every job has its own name, id and comment.
 * Arguments, if any, are the policy files to try instead. */
#include "engine/internal.h"
#include "lua/policy.h"
#include "tests/bench/bench.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 3, PERIOD = 31, LONG_QUEUE = 10000, SHORT_QUEUE = 20 };

#define TARGET 1.2

typedef enum { FIRST_PASS, LATER_PASSES, SHORT_PASSES, ARRIVALS, CASE_COUNT } bench_case;

static const struct {
    const char *name;
    size_t jobs;
    int rounds;
} cases[CASE_COUNT] = {
    {"first pass", LONG_QUEUE, 1},
    {"later passes", LONG_QUEUE, 3},
    {"short passes", SHORT_QUEUE, 200},
    {"one at a time", SHORT_QUEUE, 2000},
};

typedef struct {
    mr_engine *engine;
    mr_factor *factor;
    mr_view view;
    bool is_native;
    double compiling; /* The seconds of the first compilation. */
    double seconds[CASE_COUNT];
} contestant;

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
    c->compiling = fmin(c->compiling, c->factor->cpu_seconds);
    c->is_native = mr_factor_is_native(c->factor);
    submit_jobs(c->engine, jobs);
}

static double time_case(contestant *c, bench_case which)
{
    if (which == FIRST_PASS) {
        mr_pass(c->engine, BENCH_NOW);
        return c->factor->cpu_seconds;
    }
    mr_pass(c->engine, BENCH_NOW);
    mr_view view = mr_engine_view(c->engine, BENCH_NOW);
    uint32_t count = c->engine->jobs.end;
    double began = bench_cpu_seconds();
    for (int round = 0; round < cases[which].rounds; round++) {
        uint32_t slot = (uint32_t)round % count;
        view.now += PERIOD;
        if (which != ARRIVALS)
            mr_factor_update(c->factor, &c->engine->jobs, &view);
        mr_factor_score(c->factor, &view,
                        which == ARRIVALS ? &(mr_selection){&slot, 1, false}
                                          : &(mr_selection){NULL, count, true});
    }
    return bench_cpu_seconds() - began;
}

/* Times the cases from `first` to `last`, which have the same queue. The first contestant is the
 * native one. */
static void race(contestant pair[2], const char *path, bench_case first, bench_case last)
{
    for (int i = 0; i < 2; i++)
        open_engine(&pair[i], path, i == 1, cases[first].jobs);
    for (bench_case which = first; which <= last && pair[0].is_native; which++) {
        for (contestant *c = pair; c < pair + 2; c++)
            c->seconds[which] = fmin(c->seconds[which], time_case(c, which));
        bench_require(pair[0].factor->failing == pair[1].factor->failing,
                      &(mr_error){.text = "the kernel and the interpreter fail for other jobs"});
    }
    for (int i = 0; i < 2; i++)
        mr_engine_free(pair[i].engine);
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

/* `worst` has the ratio of each case, and then the time to compile. */
static void compare(const char *path, worst_case worst[CASE_COUNT + 1])
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    contestant pair[2] = {{.compiling = INFINITY}, {.compiling = INFINITY}};
    for (bench_case which = 0; which < CASE_COUNT; which++)
        pair[0].seconds[which] = pair[1].seconds[which] = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        race(pair, path, FIRST_PASS, LATER_PASSES);
        if (!pair[0].is_native)
            return;
        race(pair, path, SHORT_PASSES, ARRIVALS);
    }
    printf("  %-28s", name);
    for (bench_case which = 0; which < CASE_COUNT; which++) {
        double ratio = pair[0].seconds[which] / pair[1].seconds[which];
        printf(" %13.2fx", ratio);
        keep_worse(&worst[which], ratio, name);
    }
    double compiling = 1000 * (pair[0].compiling - pair[1].compiling);
    printf(" %11.2f ms\n", compiling);
    fflush(stdout);
    keep_worse(&worst[CASE_COUNT], compiling, name);
}

static void print_worst(const worst_case worst[CASE_COUNT + 1])
{
    printf("\nThe worst ratios\n");
    for (bench_case which = 0; which < CASE_COUNT; which++)
        printf("  %-14s %6zu jobs %6.2fx  within %gx: %-6s  %s\n", cases[which].name,
               cases[which].jobs, worst[which].figure, TARGET,
               worst[which].figure <= TARGET ? "met" : "MISSED", mr_or_empty(worst[which].policy));
    printf("  The first compilation, which is made once, took at most %.2f ms: %s\n",
           worst[CASE_COUNT].figure, mr_or_empty(worst[CASE_COUNT].policy));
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
    worst_case worst[CASE_COUNT + 1] = {0};
    for (char **path = argc > 1 ? argv + 1 : found.gl_pathv; path && *path; path++)
        compare(*path, worst);
    print_worst(worst);
    globfree(&found);
    return 0;
}
