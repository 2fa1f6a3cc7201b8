/* Measures how well past forecasts came true, from each job's first forecast and its real start. */
#pragma once

#include "explain/job_history.h"

#define MR_OUTCOMES_MAX 1000

typedef struct {
    mr_time made_at;
    mr_recorded_forecast forecast;
    mr_time started;
} mr_forecast_outcome;

typedef struct {
    mr_forecast_outcome items[MR_OUTCOMES_MAX]; /* The latest start first. */
    size_t count;
} mr_forecast_outcomes;

/* Errors and waits are in seconds. A mean over no jobs is NaN. */
typedef struct {
    size_t jobs;
    double in_range; /* The part of the jobs that started within their forecast's range. */
    double mean_error;
    double mean_wait;
    size_t slurm_jobs; /* Those for which Slurm had an estimate. The next two are over these. */
    double slurm_mean_error;
    double own_mean_error;
} mr_forecast_accuracy;

mr_forecast_accuracy mr_measure_forecasts(const mr_forecast_outcomes *outcomes);
/* Writes the measures, and the waits that they come from, into an object that is open. */
void mr_json_forecast_accuracy(mr_json_writer *json, const mr_forecast_outcomes *outcomes);
