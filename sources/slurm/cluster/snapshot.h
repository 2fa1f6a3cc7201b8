/* A snapshot: what Slurm's commands printed at one moment, in a folder or fresh from the cluster
 * (docs/slurm.md). */
#ifndef MR_SOURCES_SLURM_CLUSTER_SNAPSHOT_H
#define MR_SOURCES_SLURM_CLUSTER_SNAPSHOT_H

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/cluster/command_output.h"
#include "sources/slurm/jobs/sprio.h"

typedef struct mr_slurm_snapshot mr_slurm_snapshot;

typedef struct {
    mr_time first;
    mr_time last;
} mr_span;

/* Reads all of the folder but its jobs. Notes go to `log`, which may be NULL and is borrowed for
 * the life of the snapshot. Errors from every call here name the file, and the line if there is
 * one. */
mr_slurm_snapshot *mr_slurm_snapshot_open(const char *directory, mr_log log, void *log_data,
                                          mr_error *err);
/* The same from the cluster itself, whose jobs it keeps in memory. */
mr_slurm_snapshot *mr_slurm_snapshot_take(const mr_run_options *limits, mr_log log, void *log_data,
                                          mr_error *err);
/* Accepts NULL. */
void mr_slurm_snapshot_close(mr_slurm_snapshot *snapshot);

/* The moment that it shows. */
mr_time mr_slurm_snapshot_now(const mr_slurm_snapshot *snapshot);
/* When Slurm can have calculated the priorities that sprio shows. */
mr_span mr_slurm_snapshot_scoring_span(const mr_slurm_snapshot *snapshot);
const mr_cluster *mr_slurm_snapshot_cluster(const mr_slurm_snapshot *snapshot);
/* The ids of the jobs that sprio listed. */
const mr_symbols *mr_slurm_snapshot_listed(const mr_slurm_snapshot *snapshot);
/* Gives `sink` each row of sprio's listing. */
int mr_slurm_snapshot_sprio(const mr_slurm_snapshot *snapshot, mr_sprio_sink sink, void *data,
                            mr_error *err);
/* What the commands printed. It is empty for a folder. */
mr_slurm_outputs *mr_slurm_snapshot_outputs(mr_slurm_snapshot *snapshot);

/* Sets the settings, partitions, QOS and associations. It may be called for several rules, which
 * do not depend on the snapshot afterwards. */
int mr_slurm_snapshot_rules(const mr_slurm_snapshot *snapshot, mr_rules *rules, mr_error *err);

/* Gives `sink` each pending and running job, which is good only during that call. A negative
 * answer ends the reading with the sink's error. It may be called more than once. */
int mr_slurm_snapshot_jobs(const mr_slurm_snapshot *snapshot,
                           int (*sink)(void *data, const mr_job *job, mr_error *err), void *data,
                           mr_error *err);

#endif
