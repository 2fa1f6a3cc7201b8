/* Draws how long jobs will run, from the part of their time limits that like jobs have used. */
#pragma once

#include "sched/forecast/input.h"

typedef struct mr_run_times mr_run_times;

/* Learns from the input's past jobs, and from how long its running jobs have lasted so far. Returns
 * NULL on failure. */
mr_run_times *mr_run_times_new(const mr_forecast_input *input, mr_error *err);
void mr_run_times_free(mr_run_times *run_times); /* Accepts NULL. */

/* Returns how many ended jobs it has learned from. */
size_t mr_run_times_ended(const mr_run_times *run_times);

/* Returns a run time for a job that has been running for `elapsed` seconds, which may be 0. The
 * same job, `run` and `key` give the same result, and within one run a user's jobs with one time
 * limit tend to run alike. */
mr_time mr_draw_run_time(const mr_run_times *run_times, const mr_job *job, mr_time elapsed,
                         uint64_t run, uint64_t key);
