/* Searches a unit cube for the point of least cost, where the cost is noisy and has no gradient:
 * first evenly over the whole cube, then ever closer around the best points so far. The points
 * depend only on the seed and the costs, so the result is the same for any number of threads. */
#pragma once

#include "util/error.h"

#define MR_TUNED_VALUES_MAX 32

/* `excess` is how far limits are exceeded, and outweighs any `cost`. Both are infinite for a trial
 * that failed. */
typedef struct {
    double excess;
    double cost;
} mr_trial_cost;

typedef struct {
    double at[MR_TUNED_VALUES_MAX];
    mr_trial_cost result;
    size_t number; /* In the order in which they were drawn. */
} mr_tune_trial;

typedef struct {
    size_t dimensions;
    size_t trials;
    size_t threads;
    uint64_t seed;
    mr_trial_cost (*evaluate)(const void *problem,
                              const double *at); /* From several threads at once. */
    const void *problem;
    void (*progress)(size_t done, size_t trials); /* From the caller's thread. May be NULL. */
} mr_tune_search;

static inline bool mr_costs_less(mr_trial_cost a, mr_trial_cost b)
{
    return a.excess != b.excess ? a.excess < b.excess : a.cost < b.cost;
}

/* Fills `trials`, an array of `search->trials`, in order of cost. Returns the trial to choose. */
const mr_tune_trial *mr_run_search(const mr_tune_search *search, mr_tune_trial *trials);
