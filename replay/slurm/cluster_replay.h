/* Replays a log on the model of its Slurm cluster, under one configuration. Scheduling is chaotic,
 * so a replay has several runs, which differ only in a few seconds of seeded jitter. */
#pragma once

#include "replay/measures.h"
#include "replay/simulate.h"
#include "replay/slurm/cluster_log.h"

#define MR_USUAL_RUNS 8
#define MR_MOST_RUNS  64

typedef struct {
    const mr_cluster_log *cluster_log;
    const mr_job_log *log;   /* Only its jobs are replayed, which may be the first few. */
    const mr_config *config; /* NULL for Slurm's own settings. */
    bool is_first_come;      /* Every weight is 0. */
    mr_options options;      /* Its `log` hears only from the preparation. */
    uint64_t seed;
    size_t run_count;

    /* The rest is filled in. */
    mr_slurm_model model;
    mr_schedule runs[MR_MOST_RUNS];
} mr_cluster_replay;

/* Builds the cluster and checks the configuration. Clear the replay even after a failure. */
int mr_prepare_cluster_replay(mr_cluster_replay *replay, mr_error *err);
/* Makes one of the runs, each of which may have its own thread. Of `settings` it uses the progress
 * and the log. The result is as for mr_simulate. */
int mr_run_cluster_replay(mr_cluster_replay *replay, size_t run, const mr_replay_settings *settings,
                          mr_error *err);
/* Returns the run that is closest to the others, with all of them as its `runs`. */
mr_schedule mr_typical_run(const mr_cluster_replay *replay, const char *label);
void mr_cluster_replay_clear(mr_cluster_replay *replay);

/* Fills in a zeroed schedule from the log's own starts. Clear it even after a failure. */
int mr_recorded_schedule(const mr_cluster_log *cluster_log, const mr_job_log *log,
                         mr_schedule *schedule, mr_error *err);
/* Frees the arrays of a recorded schedule. */
void mr_recorded_schedule_clear(mr_schedule *schedule);
