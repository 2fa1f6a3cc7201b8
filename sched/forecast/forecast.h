/* Forecasts when waiting jobs will start. The scheduler model runs forward several times, with run
 * times and new submissions drawn from recent history, and each job's starts give its range. It is
 * seeded and counts its work instead of reading a clock, so one input always gives one answer. */
#pragma once

#include "sched/forecast/input.h"
#include "sched/sched.h"

enum {
    MR_FORECAST_RUNS = 32, /* A large queue gets fewer. */
    MR_PLAN_STEP = 900,
    MR_PLAN_STEPS = 97,
};
/* About a second of one core, in the units of mr_sched_work. */
#define MR_FORECAST_WORK UINT64_C(120000000)

/* Four real starts in five should fall from `early` to `late`. All are MR_NEVER if there is none.
 */
typedef struct {
    mr_time expected;
    mr_time early;
    mr_time late;
} mr_start_range;

/* A waiting job as the queue lists it. For an array, this is about its next task. */
typedef struct {
    const char *id;
    uint32_t job; /* An index in the input's jobs. */
    mr_start_range start;
    mr_cause cause;
    size_t jobs_ahead;    /* For MR_CAUSE_PRIORITY: those in the cause's partition. */
    int64_t wanted_ahead; /* For a limit that is not full yet: what the jobs ahead ask of it. */
} mr_job_start;

/* The medians for any job of the input, or MR_NEVER. */
typedef struct {
    mr_time start;
    mr_time end;
} mr_expected_run;

typedef enum { MR_USE_RUNNING, MR_USE_WAITING, MR_USE_KINDS } mr_use_kind;

/* What the jobs that are running or waiting now will hold in one partition, at each MR_PLAN_STEP
 * from now on, as a mean over the runs. */
typedef struct {
    double cpus[MR_USE_KINDS][MR_PLAN_STEPS];
    double gpus[MR_USE_KINDS][MR_PLAN_STEPS];
} mr_planned_use;

typedef struct {
    mr_forecast_input input;
    mr_job_start *starts; /* By expected start. */
    size_t count;
    mr_expected_run *expected; /* By job of the input. */
    mr_planned_use *plan;      /* By partition. */
    size_t runs;
    size_t wanted_runs;  /* What a smaller queue would have had. */
    size_t history_jobs; /* If there are none, the expected starts go by time limits. */
    mr_time horizon;     /* Where the runs stopped with jobs still to start, or MR_NEVER. */

    mr_sched *present; /* The simulation at `now`, which the causes point into. */
    mr_symbols ids;
    uint32_t *start_of_id; /* By symbol. */
} mr_start_forecast;

typedef struct {
    uint32_t only_job; /* The one job to answer for, or MR_NONE for all. */
    size_t most_runs;
    uint64_t most_work;
    mr_forecast_pace pace;
} mr_forecast_options;

static inline mr_forecast_options mr_forecast_options_defaults(void)
{
    return (mr_forecast_options){MR_NONE, MR_FORECAST_RUNS, MR_FORECAST_WORK, {0}};
}

/* Fills in a zeroed forecast, which needs clearing even after a failure. It borrows what the input
 * points to. */
int mr_forecast_starts(mr_start_forecast *forecast, const mr_forecast_input *input,
                       const mr_forecast_options *options, mr_error *err);
void mr_start_forecast_clear(mr_start_forecast *forecast);

/* Finds a waiting job by its id, or by a name such as 4711_3. Returns NULL if there is none. */
const mr_job_start *mr_find_start(const mr_start_forecast *forecast, const char *id);

static inline const mr_job *mr_job_of(const mr_start_forecast *forecast, const mr_job_start *start)
{
    return &forecast->input.jobs[start->job].job;
}
