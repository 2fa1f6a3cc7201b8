/* Draws the jobs that may be submitted during a forecast, by repeating hours of the recent past. */
#pragma once

#include "sched/forecast/input.h"

typedef struct {
    const mr_sched_job *job;
    double chance; /* That it is submitted again when its hour is repeated. */
    size_t order;
} mr_recent_submission;

typedef struct {
    mr_recent_submission *recent; /* By submit time. */
    size_t count;
    mr_time now;
    mr_time span; /* How far back they go; 0 without history. */
    size_t most;  /* Arrivals in one run. */
} mr_arrivals;

/* Fills in zeroed arrivals, which point into the input and need clearing even after a failure. */
int mr_arrivals_init(mr_arrivals *arrivals, const mr_forecast_input *input, mr_error *err);
void mr_arrivals_clear(mr_arrivals *arrivals);

/* Writes at most arrivals->most jobs, in order and without run times. Returns their number. */
size_t mr_draw_arrivals(const mr_arrivals *arrivals, uint64_t run, mr_sched_job *jobs);
