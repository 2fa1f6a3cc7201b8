/* Tries a change to one waiting job in the model, or a job that has not been submitted. */
#pragma once

#include "sched/forecast/forecast.h"

#define MR_NEW_JOB_ID "new"
enum { MR_TRIAL_NAME_MAX = 128 };

/* An empty name, or MR_UNSET, leaves that part of the job alone. Amounts are for the whole job. */
typedef struct {
    mr_time time_limit;
    int64_t nodes; /* The other amounts follow it, unless they are given too. */
    int64_t cpus;
    int64_t gpus;
    int64_t memory;
    char partition[MR_TRIAL_NAME_MAX];
    char qos[MR_TRIAL_NAME_MAX];
    char account[MR_TRIAL_NAME_MAX];
    char user[MR_TRIAL_NAME_MAX]; /* Only for a new job. */
} mr_trial_change;

static inline mr_trial_change mr_no_job_change(void)
{
    return (mr_trial_change){MR_UNSET, MR_UNSET, MR_UNSET, MR_UNSET, .memory = MR_UNSET};
}

/* The job then points at the names in `change`. */
void mr_apply_job_change(const mr_trial_change *change, mr_sched_job *given);

/* It must not be moved, since its forecast points into it. */
typedef struct {
    mr_trial_change change;
    mr_sched_job *jobs;
    mr_slurm_notes *notes;
    mr_start_forecast forecast; /* Its one start is that of the job as changed. */
} mr_trial;

/* Rejects a partition, QOS, account or user that the cluster lacks. `job` is NULL for a new job. */
int mr_check_job_change(const mr_start_forecast *base, const mr_job_start *job,
                        const mr_trial_change *change, mr_error *err);

/* Fills in a zeroed trial, which needs clearing even after a failure. It draws the same run times
 * and arrivals as `base` did, so that only the change makes a difference. */
int mr_run_trial(mr_trial *trial, const mr_start_forecast *base, const mr_job_start *job,
                 const mr_trial_change *change, mr_forecast_options options, mr_error *err);
void mr_trial_clear(mr_trial *trial);
