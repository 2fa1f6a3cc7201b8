/* Keeps the daemon's forecast of job starts up to date, and runs the trials that requests ask for.
 * Each has a thread of its own, and together they keep to `forecast.cpu_share`. The functions and
 * members here belong to the engine's thread. */
#pragma once

#include "serve/serve.h"
#include "serve/trials.h"
#include "sources/slurm/model/present.h"
#include "web/metrics/cache.h"

/* A forecast, with all that it points into. */
typedef struct {
    mr_source *source;
    mr_engine *ranked; /* A copy of the jobs, while it is being made. May be NULL. */
    mr_slurm_present present;
    mr_start_forecast forecast;
    mr_buffer metrics; /* Until the forecast is offered. */
    mr_error failure;
} mr_made_forecast;

typedef struct {
    /* `offered.latest` is the latest forecast. Look a job up in it with mr_find_start. It stays
     * valid until the daemon's loop goes on. */
    mr_web_forecasts offered;
    uint64_t made;             /* Forecasts so far. */
    mr_metrics_cache *metrics; /* Gets each forecast's metrics. Set it before the first begins. */

    mr_task task;
    mr_cpu_budget budget;
    mr_trials trials;
    mr_made_forecast *latest;
    mr_made_forecast *next;    /* The task's. */
    mr_made_forecast *retired; /* An older one that a trial still uses. */
    bool is_wanted;            /* The source or the configuration has changed since `next` began. */
    mr_engine *polled_jobs;    /* The last poll's, for the next forecast. May be NULL. */
    mr_error failure;
} mr_forecaster;

/* Opens a zeroed forecaster, which must not be moved, and needs closing even after a failure. */
int mr_forecaster_open(mr_forecaster *forecaster, mr_error *err);
void mr_forecaster_close(mr_forecaster *forecaster);

/* Abandons what the threads are doing, so that the old configuration can be freed. */
void mr_forecaster_switch_config(mr_forecaster *forecaster, const mr_config *config);
/* Asks for a forecast of a source that was polled. It may exchange `*jobs`, which has that source's
 * jobs, for NULL or for another engine to be freed. That spares it a copy of the daemon's jobs. */
void mr_forecaster_note_poll(mr_forecaster *forecaster, const mr_source *source,
                             const mr_config *config, const mr_serve_options *options,
                             mr_engine **jobs);
/* Begins a forecast if one is wanted and none is under way. `engine` has the source's jobs. */
void mr_forecaster_begin(mr_forecaster *forecaster, mr_source *source, const mr_config *config,
                         mr_engine *engine, const mr_serve_options *options);
/* Call these when the task's, or the trials' task's, `done_fd` is readable. The first returns a
 * failure that is new and should be logged, or else NULL. */
const char *mr_forecaster_collect(mr_forecaster *forecaster);
void mr_forecaster_collect_trial(mr_forecaster *forecaster);
