/* Completes the causes of a forecast with what the jobs ahead in the queue ask for. */
#pragma once

#include "sched/forecast/forecast.h"

/* Counts the jobs ahead of each start, whose causes must be set. A job that is within its limits
 * now gets a limit as its cause if the jobs ahead will fill that and Slurm also names a limit. The
 * starts must be in the order of their jobs. */
int mr_count_jobs_ahead(mr_start_forecast *forecast, mr_error *err);
