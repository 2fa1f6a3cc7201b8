/* For the commands that say when jobs start: makes the forecast for a queue that has been ranked.
 */
#pragma once

#include "cli/ranked_queue.h"
#include "sched/forecast/forecast.h"
#include "sources/slurm/model/present.h"

typedef struct {
    mr_slurm_present present;
    mr_start_forecast forecast;
} mr_queue_forecast;

/* Fills in a zeroed one, which needs clearing even after a failure. It fails for a source that
 * mr_why_no_forecast rules out. */
int mr_forecast_queue(mr_queue_forecast *made, const mr_arguments *arguments,
                      const mr_ranked_queue *queue, mr_error *err);
void mr_queue_forecast_clear(mr_queue_forecast *made);
