/* A snapshot is what Slurm's commands printed at one moment, read from a directory or taken from
 * the live cluster (docs/reference/slurm-source.md). */
#pragma once

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/cluster/command_output.h"
#include "sources/slurm/jobs/job.h"
#include "sources/slurm/jobs/priorities.h"
#include "sources/slurm/jobs/sprio.h"

typedef struct mr_slurm_snapshot mr_slurm_snapshot;

typedef struct {
    mr_time first;
    mr_time last;
} mr_span;

/* Reads everything in the directory except the jobs. Warnings go to `log`, which may be NULL and
 * must outlive the snapshot. Errors from every function here name the file, and any line. */
mr_slurm_snapshot *mr_slurm_snapshot_open(const char *dir, mr_log log, void *log_data,
                                          mr_error *err);
/* Takes a snapshot of the live cluster, and keeps it in memory. */
mr_slurm_snapshot *mr_slurm_snapshot_take(const mr_run_options *limits, mr_log log, void *log_data,
                                          mr_error *err);
/* Accepts NULL. */
void mr_slurm_snapshot_close(mr_slurm_snapshot *snapshot);

/* Returns the time that the snapshot shows. */
mr_time mr_slurm_snapshot_now(const mr_slurm_snapshot *snapshot);
/* Returns the interval in which Slurm may have calculated the priorities that sprio shows. */
mr_span mr_slurm_snapshot_scoring_span(const mr_slurm_snapshot *snapshot);
const mr_cluster *mr_slurm_snapshot_cluster(const mr_slurm_snapshot *snapshot);
/* Returns the ids of the jobs that sprio listed. */
const mr_symbols *mr_slurm_snapshot_listed(const mr_slurm_snapshot *snapshot);
/* Returns Slurm's own priorities, which are complete once the jobs have been read. */
const mr_slurm_priorities *mr_slurm_snapshot_priorities(const mr_slurm_snapshot *snapshot);
/* Passes each row of sprio's output to `sink`. */
int mr_slurm_snapshot_sprio(const mr_slurm_snapshot *snapshot, mr_sprio_sink sink, void *data,
                            mr_error *err);
/* Sets `start` to when the snapshot's history begins, if the snapshot says. */
int mr_slurm_snapshot_history_start(const mr_slurm_snapshot *snapshot, mr_time *start,
                                    mr_error *err);
bool mr_slurm_snapshot_has(const mr_slurm_snapshot *snapshot, mr_slurm_output output);
/* Opens one part of the snapshot, for the caller to close. Returns NULL on failure. */
mr_input *mr_slurm_snapshot_input(const mr_slurm_snapshot *snapshot, mr_slurm_output output,
                                  mr_error *err);
/* Returns the commands' output, which is empty if the snapshot came from a directory. */
mr_slurm_outputs *mr_slurm_snapshot_outputs(mr_slurm_snapshot *snapshot);

/* Passes each pending and running job to `sink`; the job is valid only during that call. If the
 * sink fails, reading stops with its error. It may be called more than once. */
int mr_slurm_snapshot_jobs(mr_slurm_snapshot *snapshot,
                           int (*sink)(void *data, const mr_job *job, mr_error *err), void *data,
                           mr_error *err);
/* Like mr_slurm_snapshot_jobs, with all that Slurm says of each job. It logs nothing. */
int mr_slurm_snapshot_job_details(const mr_slurm_snapshot *snapshot, mr_job_detail_sink sink,
                                  void *data, mr_error *err);
