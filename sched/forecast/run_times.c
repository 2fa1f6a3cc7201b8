/* A job is compared with three pools of samples: its owner's jobs with the same time limit, all of
 * its owner's jobs, and everyone's. Each pool counts the next wider one as a few samples of its
 * own, so a user with little history borrows from the rest. A job that is still running is a sample
 * that says only "longer than this", as in the Kaplan-Meier estimate. */
#include "sched/forecast/run_times.h"

#include "util/array.h"
#include "util/hash.h"
#include "util/random.h"

#include <math.h>
#include <stdlib.h>

enum { SAME_LIMIT, SAME_USER, EVERYONE, POOL_COUNT };

static const size_t newest_kept[POOL_COUNT] = {48, 192, 4096};
#define WIDER_POOL_WEIGHT 2.0  /* In samples. Beyond the widest pool, every part is as likely. */
#define RUNS_ALIKE        0.6  /* The chance that a job draws as the rest of its burst does. */
#define SCATTER           0.15 /* A drawn part is moved by up to this much of itself. */
enum { REDRAWS_MAX = 8 };

typedef struct {
    double part; /* Of the time limit. */
    bool is_running;
} sample;

typedef struct {
    sample *samples; /* By part. */
    size_t count;
    size_t capacity;
} pool;

struct mr_run_times {
    mr_symbols users;
    mr_symbols keys;
    pool *pools; /* By symbol of `keys`. The first is empty. */
    size_t pool_capacity;
    size_t ended;
};

typedef struct {
    int64_t user;
    int64_t limit;
} pool_key;

/* A part of a year says nothing about a job with a real limit, so the two kinds never mix. */
static pool_key key_of(uint32_t user, const mr_job *job, int width)
{
    mr_time limit = mr_planned_limit(job);
    return (pool_key){width == EVERYONE ? -1 : (int64_t)user,
                      width == SAME_LIMIT ? limit : -(limit == MR_SCHED_YEAR)};
}

static int add_sample(mr_run_times *run_times, const mr_job *job, mr_time seconds, bool is_running,
                      mr_error *err)
{
    uint32_t user = mr_symbols_add(&run_times->users, job->user);
    if (user == MR_NONE)
        return mr_fail_memory(err);
    sample added = {fmin((double)seconds / (double)mr_planned_limit(job), 1), is_running};
    for (int width = 0; width < POOL_COUNT; width++) {
        pool_key key = key_of(user, job, width);
        uint32_t symbol = mr_symbols_add_bytes(&run_times->keys, &key, sizeof key);
        if (symbol == MR_NONE ||
            MR_RESERVE(run_times->pools, run_times->pool_capacity, (size_t)symbol + 1, err) < 0)
            return mr_fail_memory(err);
        pool *to = &run_times->pools[symbol];
        if (to->count >= newest_kept[width] / (is_running ? 2 : 1))
            continue;
        if (MR_RESERVE(to->samples, to->capacity, to->count + 1, err) < 0)
            return -1;
        to->samples[to->count++] = added;
    }
    return 0;
}

static int compare_samples(const void *left, const void *right)
{
    const sample *a = left, *b = right;
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    return a->is_running - b->is_running;
}

static int learn(mr_run_times *run_times, const mr_forecast_input *input, mr_error *err)
{
    if (MR_RESERVE(run_times->pools, run_times->pool_capacity, 1, err) < 0)
        return -1;
    for (const mr_sched_job *job = input->jobs; job < input->jobs + input->count; job++) {
        if (job->job.state == MR_RUNNING &&
            add_sample(run_times, &job->job, input->now - job->job.start, true, err) < 0)
            return -1;
    }
    for (size_t i = input->past_count; i-- > 0;) {
        const mr_sched_job *job = &input->past[i];
        run_times->ended += job->run_time > 0;
        if (job->run_time > 0 && add_sample(run_times, &job->job, job->run_time, false, err) < 0)
            return -1;
    }
    for (pool *each = run_times->pools; each < run_times->pools + run_times->pool_capacity;
         each++) {
        if (each->count)
            qsort(each->samples, each->count, sizeof *each->samples, compare_samples);
    }
    return 0;
}

mr_run_times *mr_run_times_new(const mr_forecast_input *input, mr_error *err)
{
    mr_run_times *run_times = calloc(1, sizeof *run_times);
    if (!run_times)
        (void)mr_fail_memory(err);
    else if (learn(run_times, input, err) == 0)
        return run_times;
    mr_run_times_free(run_times);
    return NULL;
}

void mr_run_times_free(mr_run_times *run_times)
{
    if (!run_times)
        return;
    for (size_t i = 0; i < run_times->pool_capacity; i++)
        free(run_times->pools[i].samples);
    free(run_times->pools);
    mr_symbols_clear(&run_times->users);
    mr_symbols_clear(&run_times->keys);
    free(run_times);
}

size_t mr_run_times_ended(const mr_run_times *run_times)
{
    return run_times->ended;
}

/* ---- Drawing -------------------------------------------------------------------------------- */

static size_t count_above(const pool *from, double part)
{
    if (!from->count || from->samples[0].part > part) /* As is usual for a job that waits. */
        return from->count;
    size_t low = 0;
    for (size_t high = from->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (from->samples[middle].part <= part)
            low = middle + 1;
        else
            high = middle;
    }
    return from->count - low;
}

/* Draws a sample above `least`. */
static sample draw_above(const pool *const *pools, double least, uint64_t *random)
{
    size_t above[POOL_COUNT];
    double borrowed[POOL_COUNT], chance_above = 1 - least;
    for (int width = POOL_COUNT; width-- > 0;) {
        above[width] = count_above(pools[width], least);
        borrowed[width] = WIDER_POOL_WEIGHT * chance_above;
        chance_above = ((double)above[width] + borrowed[width]) /
                       ((double)pools[width]->count + WIDER_POOL_WEIGHT);
    }
    double position = mr_random_fraction(random);
    for (int width = 0; width < POOL_COUNT; width++) {
        const pool *from = pools[width];
        double own = (double)above[width];
        if (mr_random_fraction(random) * (own + borrowed[width]) < own)
            return from->samples[from->count - above[width] + (size_t)(position * own)];
    }
    return (sample){least + position * (1 - least), false};
}

static double draw_part(const pool *const *pools, double least, uint64_t *random)
{
    sample drawn = {least, true};
    for (int i = 0; i < REDRAWS_MAX && drawn.is_running && drawn.part < 1; i++)
        drawn = draw_above(pools, drawn.part, random);
    return drawn.part;
}

mr_time mr_draw_run_time(const mr_run_times *run_times, const mr_job *job, mr_time elapsed,
                         uint64_t run, uint64_t key)
{
    const pool *pools[POOL_COUNT];
    uint32_t owner = mr_symbols_find(&run_times->users, job->user);
    for (int width = 0; width < POOL_COUNT; width++) {
        pool_key wanted = key_of(owner, job, width);
        uint32_t symbol = mr_symbols_find_bytes(&run_times->keys, &wanted, sizeof wanted);
        pools[width] = &run_times->pools[symbol == MR_NONE ? 0 : symbol];
    }
    const char *user = mr_or_empty(job->user);
    double limit = (double)mr_planned_limit(job), least = (double)elapsed / limit;
    uint64_t own = mr_random_stream(run, key);
    uint64_t burst = mr_random_stream(run, mr_hash(user, strlen(user), (uint64_t)limit));
    double part = draw_part(pools, least, mr_random_fraction(&own) < RUNS_ALIKE ? &burst : &own);
    if (part < 1) /* A job that ran into its limit did so exactly. */
        part += (part - least) * SCATTER * (2 * mr_random_fraction(&own) - 1);
    return MR_MAX((mr_time)(fmin(part, 1) * limit), elapsed + 1);
}
