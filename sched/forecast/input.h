/* What a forecast of job starts is made from: a cluster, the jobs that are on it now, and the jobs
 * that have ended lately. */
#pragma once

#include "sched/job.h"

#include <moonrank/rules.h>

/* What Slurm says of a job that is waiting or running, beyond what the model takes. */
typedef struct {
    const char *id;      /* As the queue lists it. The waiting tasks of an array share one. */
    const char *reason;  /* Slurm's pending reason, or "". */
    mr_time slurm_start; /* Slurm's own estimate, or MR_NEVER. */
    int64_t cpus_per_task;
    bool has_gpus_per_job; /* It asked with --gpus, and not for GPUs on each node. */
    bool was_preempted;
    bool names_limit; /* `reason` is a limit of a QOS or an association. */
    /* With either of these the model holds the job, since it cannot tell when that will pass. */
    bool has_failed_dependency;
    bool has_unknown_limit; /* `reason` names a limit that the model lacks. */
} mr_slurm_notes;

typedef struct {
    const mr_sched_cluster *cluster;
    mr_time now;
    const mr_sched_job *jobs; /* Waiting or running. Their run times are ignored. */
    const mr_slurm_notes *notes;
    size_t count;
    const mr_sched_job *past; /* By submit time. One that did not run to its end has run time 0. */
    size_t past_count;
    /* These two are for the reader of the forecast, and may be NULL or empty. */
    const char *history_failure; /* Why past jobs may be missing. */
    const char *omissions;       /* What the site uses and the model lacks. */

    /* Returns new rules for one simulation, or NULL on failure. */
    mr_rules *(*make_rules)(const void *data, bool with_site_factors, mr_error *err);
    const void *data;
} mr_forecast_input;

/* Is called often during a forecast, and may sleep. It returns false to abandon the forecast. */
typedef struct {
    bool (*may_go_on)(void *data); /* May be NULL. */
    void *data;
} mr_forecast_pace;

/* Returns the time limit that the job runs under, which is at most MR_SCHED_YEAR. */
static inline mr_time mr_planned_limit(const mr_job *job)
{
    return job->time_limit > 0 ? MR_MIN(job->time_limit, MR_SCHED_YEAR) : MR_SCHED_YEAR;
}
