#include "replay/tune/search.h"

#include "util/os/parallel_for.h"
#include "util/random.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { ROUNDS = 8, FINALISTS = 50, NEIGHBOURS = 12 };

/* The deviation of a step in the first round and in the last, as a share of a range. */
#define FIRST_STEP 0.2
#define LAST_STEP  0.04

/* ---- Evaluating a batch --------------------------------------------------------------------- */

typedef struct {
    const mr_tune_search *search;
    mr_tune_trial *trials;
    size_t first;
    pthread_t caller;
} batch;

static void evaluate_trial(void *data, size_t index)
{
    const batch *work = data;
    const mr_tune_search *search = work->search;
    mr_tune_trial *trial = &work->trials[work->first + index];
    trial->number = work->first + index;
    trial->result = search->evaluate(search->problem, trial->at);
    if (search->progress && pthread_equal(pthread_self(), work->caller))
        search->progress(trial->number + 1, search->trials);
}

static void evaluate_batch(const mr_tune_search *search, mr_tune_trial *trials, size_t first,
                           size_t end)
{
    batch work = {search, trials, first, pthread_self()};
    mr_parallel_for(end - first, search->threads, evaluate_trial, &work);
}

/* ---- Drawing points ------------------------------------------------------------------------- */

/* Returns a number from 0 to just under 1. */
static double uniform(uint64_t *state)
{
    return ldexp((double)(mr_random_next(state) >> 11), -53);
}

/* Returns a roughly normal number with a mean of 0 and a standard deviation of 1. */
static double approximate_normal(uint64_t *state)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += 2 * uniform(state) - 1;
    return sum;
}

/* A Latin hypercube: along every axis, each of `count` equal slices gets one point. */
static void sample_latin_hypercube(mr_tune_trial *trials, size_t count, size_t dimensions,
                                   uint64_t *state)
{
    for (size_t axis = 0; axis < dimensions; axis++) {
        for (size_t slice = 0; slice < count; slice++) {
            size_t other = (size_t)(uniform(state) * (double)(slice + 1));
            trials[slice].at[axis] = trials[other].at[axis];
            trials[other].at[axis] = ((double)slice + uniform(state)) / (double)count;
        }
    }
}

/* Draws new points near several of the best trials, since the very best may be noise. */
static void refine(mr_tune_trial *trials, size_t known, size_t end, size_t dimensions, double step,
                   uint64_t *state)
{
    size_t parents = (end - known + 3) / 4;
    for (size_t i = known; i < end; i++) {
        const mr_tune_trial *parent = &trials[(i - known) % parents];
        for (size_t axis = 0; axis < dimensions; axis++)
            trials[i].at[axis] =
                fmin(fmax(parent->at[axis] + step * approximate_normal(state), 0), 1);
    }
}

/* ---- Choosing ------------------------------------------------------------------------------- */

/* `strictness` is what a unit of excess costs. If it is infinite, excess decides alone. */
static int compare_trials(const void *left, const void *right, void *strictness)
{
    const mr_tune_trial *a = left, *b = right;
    mr_trial_cost first = a->result, second = b->result;
    double weight = *(const double *)strictness;
    if (isfinite(weight)) {
        first = (mr_trial_cost){0, first.cost + weight * first.excess};
        second = (mr_trial_cost){0, second.cost + weight * second.excess};
    }
    int order = mr_costs_less(second, first) - mr_costs_less(first, second);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static void sort_trials(mr_tune_trial *trials, size_t count, double strictness)
{
    qsort_r(trials, count, sizeof *trials, compare_trials, &strictness);
}

/* Returns the mean cost of the trials nearest to `centre`, itself among them. */
static double cost_around(const mr_tune_search *search, const mr_tune_trial *trials,
                          const mr_tune_trial *centre)
{
    struct {
        double distance;
        double cost;
    } nearest[NEIGHBOURS + 1];
    size_t count = 0, wanted = MR_MIN(NEIGHBOURS, search->trials / FINALISTS + 1);
    for (const mr_tune_trial *trial = trials; trial < trials + search->trials; trial++) {
        if (isinf(trial->result.cost))
            break;
        double distance = 0;
        for (size_t axis = 0; axis < search->dimensions; axis++)
            distance += pow(trial->at[axis] - centre->at[axis], 2);
        size_t position = count;
        for (; position && nearest[position - 1].distance > distance; position--)
            nearest[position] = nearest[position - 1];
        nearest[position].distance = distance;
        nearest[position].cost = trial->result.cost;
        count = MR_MIN(count + 1, wanted);
    }
    double mean = count ? 0 : INFINITY;
    for (size_t i = 0; i < count; i++)
        mean += nearest[i].cost / (double)count;
    return mean;
}

/* Picks, among the best trials, the one whose neighbours cost least. A good point among bad ones is
 * probably noise. */
static size_t most_robust(const mr_tune_search *search, const mr_tune_trial *trials)
{
    size_t chosen = 0;
    double lowest = INFINITY;
    for (size_t i = 0; i < MR_MIN(FINALISTS, search->trials); i++) {
        if (trials[i].result.excess > trials->result.excess)
            break;
        double cost = cost_around(search, trials, &trials[i]);
        if (cost < lowest) {
            lowest = cost;
            chosen = i;
        }
    }
    return chosen;
}

const mr_tune_trial *mr_run_search(const mr_tune_search *search, mr_tune_trial *trials)
{
    uint64_t state = search->seed;
    size_t per_round = search->trials * 2 / 3 / ROUNDS;
    size_t known = search->trials - per_round * ROUNDS;
    sample_latin_hypercube(trials, known, search->dimensions, &state);
    evaluate_batch(search, trials, 0, known);
    for (int round = 0; round < ROUNDS && per_round; round++, known += per_round) {
        /* Excess costs little at first, since the best points often lie near some that miss a
         * limit. */
        sort_trials(trials, known, ldexp(1, round));
        double step = FIRST_STEP + (LAST_STEP - FIRST_STEP) * round / (ROUNDS - 1);
        refine(trials, known, known + per_round, search->dimensions, step, &state);
        evaluate_batch(search, trials, known, known + per_round);
    }
    sort_trials(trials, known, INFINITY);
    return &trials[most_robust(search, trials)];
}
