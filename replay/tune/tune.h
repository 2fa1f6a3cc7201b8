/* Searches for a configuration's best values on the earlier part of a log, and then tries them on
 * the later part. */
#pragma once

#include "replay/slurm/cluster_replay.h"
#include "replay/tune/objective.h"
#include "replay/tune/search.h"

#define MR_LIMITS_MAX 32

typedef struct {
    const mr_job_log *log;
    const mr_config *base;
    mr_options options; /* Only the base configuration logs to it. */
    mr_replay_settings settings;
    const mr_cluster_log *cluster_log; /* NULL for the pool of CPUs. */
    size_t runs; /* On the cluster, of each configuration that is reported. A trial has one. */
    mr_tune_range ranges[MR_TUNED_VALUES_MAX];
    size_t range_count;
    mr_objective goal;
    mr_tune_limit limits[MR_LIMITS_MAX];
    size_t limit_count;
    double fit;            /* The share of the jobs that the search sees. */
    mr_tune_search search; /* The caller sets its trials, threads, seed and progress. */
} mr_tuning;

/* The parts of a log. On the pool of CPUs each is replayed as a log of its own. On a cluster the
 * earlier jobs always run too, since later ones may depend on them. */
typedef enum { MR_FITTED, MR_UNSEEN, MR_WHOLE_LOG, MR_LOG_PART_COUNT } mr_log_part;

typedef struct {
    mr_config *winner; /* The caller frees it, even after a failure. */
    bool is_base;      /* No trial did better, so the winner is the base as it was. */
    bool was_noise;    /* The best trial did better, but only within the noise between runs. */
    mr_tunable values[MR_TUNED_VALUES_MAX]; /* The winner's, by range. */
    mr_measures measures[MR_LOG_PART_COUNT][MR_CONTENDER_COUNT];
    size_t failed_trials;
    mr_error failure; /* Of the first of those. */
} mr_tuned;

/* Runs the search, into a zeroed result. It fails if a policy does, except in some of the
 * trials. */
int mr_tune(const mr_tuning *tuning, mr_tuned *tuned, mr_error *err);

/* Returns -1 if the winner's objective is below the base's by more than noise on that part of the
 * log, 1 if it is so far above, and otherwise 0. */
int mr_goal_direction(const mr_tuning *tuning, const mr_tuned *tuned, mr_log_part part);
/* Whether the winner keeps limit `index` on that part. */
bool mr_keeps_limit(const mr_tuning *tuning, const mr_tuned *tuned, size_t index, mr_log_part part);
/* Returns the winner's objective divided by that of `reference`, on that part of the log. */
double mr_goal_ratio(const mr_tuning *tuning, const mr_tuned *tuned, mr_contender reference,
                     mr_log_part part);
