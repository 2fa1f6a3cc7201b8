#include "tests/bench/baselines.h"
#include "tests/bench/bench.h"

#include <stdlib.h>

bare_columns bare_columns_new(size_t jobs)
{
    bare_columns columns = {jobs, bench_alloc(jobs, sizeof(double)),
                            bench_alloc(jobs, sizeof(double)), bench_alloc(jobs, sizeof(int32_t))};
    for (size_t i = 0; i < jobs; i++) {
        bench_job made;
        bench_make_job(&made, i, jobs);
        columns.accrues_from[i] = (double)made.job.submit;
        columns.time_limit[i] = (double)made.job.time_limit;
    }
    return columns;
}

void bare_columns_free(bare_columns *columns)
{
    free(columns->accrues_from);
    free(columns->time_limit);
    free(columns->points);
}

/* Not constants, which a plugin's parameters would not be either. */
static volatile const struct {
    double now, min_time, weight, most;
} given = {BENCH_NOW, 600, 1000, MR_SITE_MAX};

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
fused_loop(size_t count, const double *restrict from, const double *restrict limit,
           int32_t *restrict points)
{
    double now = given.now, min_time = given.min_time, weight = given.weight, most = given.most;
    for (size_t i = 0; i < count; i++) {
        double wait = now - from[i];
        double score = MR_MAX(wait, 0) / MR_MAX(limit[i], min_time) * weight;
        points[i] = (int32_t)MR_MIN(score, most);
    }
}

void fused_xfactor(void *columns)
{
    const bare_columns *c = columns;
    fused_loop(c->count, c->accrues_from, c->time_limit, c->points);
}

bare_keys bare_keys_new(size_t count)
{
    return (bare_keys){count, bench_alloc(count, sizeof(uint32_t)),
                       bench_alloc(count, sizeof(uint64_t)), bench_alloc(count, sizeof(uint64_t))};
}

void bare_keys_free(bare_keys *keys)
{
    free(keys->keys);
    free(keys->sorted);
    free(keys->spare);
}

void plain_radix_sort(void *keys)
{
    enum { ROUNDS = 3, BITS = 11, MASK = (1 << BITS) - 1 };
    const bare_keys *k = keys;
    size_t count = k->count;
    uint32_t starts[ROUNDS][MASK + 1] = {{0}};
    uint64_t *from = k->spare, *to = k->sorted;
    for (size_t i = 0; i < count; i++) {
        uint32_t key = ~k->keys[i];
        from[i] = (uint64_t)key << 32 | i;
        for (int round = 0; round < ROUNDS; round++)
            starts[round][key >> round * BITS & MASK]++;
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t digit = 0, total = 0; digit <= MASK; digit++) {
            total += starts[round][digit];
            starts[round][digit] = total - starts[round][digit];
        }
        for (size_t i = 0; i < count; i++)
            to[starts[round][from[i] >> (32 + round * BITS) & MASK]++] = from[i];
        uint64_t *emptied = from;
        from = to;
        to = emptied;
    }
}

double bare_pass_time(mr_engine *engine, size_t jobs, bench_runner *rival)
{
    bare_columns columns = bare_columns_new(jobs);
    bare_keys keys = bare_keys_new(jobs);
    for (size_t i = 0; i < jobs; i++) {
        bench_job made;
        bench_make_job(&made, i, jobs);
        keys.keys[i] = mr_explain(engine, made.id, NULL, NULL)->priority;
    }
    bench_runner runners[] = {{fused_xfactor, &columns, 0},
                              {plain_radix_sort, &keys, 0},
                              rival ? *rival : (bench_runner){0}};
    bench_race(runners, rival ? 3 : 2, jobs, bench_rounds(jobs));
    if (rival)
        *rival = runners[2];
    bare_columns_free(&columns);
    bare_keys_free(&keys);
    return runners[0].time + runners[1].time;
}
