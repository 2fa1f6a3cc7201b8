/* Runs the commands whose output only the scheduler model reads. None of them needs privileges. */
#pragma once

#include "sources/slurm/accounting/sacct.h"
#include "sources/slurm/cluster/snapshot.h"

/* Adds the reservations to a snapshot of the live cluster. */
int mr_fetch_reservations(mr_slurm_snapshot *snapshot, const mr_run_options *limits, mr_error *err);
/* Adds, as its history, only the jobs that have ended from `since` on. */
int mr_fetch_ended_jobs(mr_slurm_snapshot *snapshot, mr_time since, const mr_run_options *limits,
                        mr_error *err);
/* Adds the jobs, reservations and outages from `since` on. */
int mr_fetch_history(mr_slurm_snapshot *snapshot, mr_time since, const mr_run_options *limits,
                     mr_error *err);
