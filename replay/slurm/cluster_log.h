/* A job log together with the Slurm cluster that it is replayed on. It does not change once it is
 * read, so threads may share it. */
#pragma once

#include "replay/log/log.h"
#include "sources/slurm/model/model.h"
#include "sources/slurm/model/workload.h"
#include "sources/source.h"

typedef struct {
    const mr_source *source;
    mr_slurm_model model; /* The cluster as it is, with no configuration laid over it. */
    mr_workload workload; /* The same jobs as in the mr_job_log, in the same order. */
    mr_time begin;
    /* By job. Waits are measured only for jobs that the log shows to have started since `begin`, so
     * that replays and the recording are compared on the same jobs. */
    bool *is_measured;
    double *usage; /* At `begin`, by association of the snapshot. NULL to use the snapshot's own. */
} mr_cluster_log;

/* Reads `input`, which is sacct's output or Standard Workload Format, into a zeroed `cluster_log`
 * and `log`. `since` is when the log begins, or MR_UNSET. Both need clearing even after a failure,
 * and `log` borrows from `cluster_log`. What is left out or doubtful goes to options->log. */
int mr_read_cluster_log(const mr_source *source, mr_input *input, mr_time since,
                        const mr_log_options *options, mr_cluster_log *cluster_log, mr_job_log *log,
                        mr_error *err);
void mr_cluster_log_clear(mr_cluster_log *cluster_log);
