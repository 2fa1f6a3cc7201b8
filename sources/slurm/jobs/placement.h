/* Estimates the CPUs that count for a job's size. Slurm counts those of the scheduler's last trial
 * placement, which no command prints, and which exceed the request where jobs get whole cores,
 * sockets or nodes. */
#pragma once

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/jobs/job.h"

typedef struct {
    int64_t cpus;
    /* The count depends on which nodes the scheduler picked, or whether it has tried. */
    bool is_guess;
} mr_placement;

/* Predicts the placement of a pending job. */
mr_placement mr_predict_placement(const mr_cluster *cluster, const mr_slurm_job *job);
/* Returns a CPU count that yields the job size factor `size`, to sprio's precision: `predicted` if
 * that does, or 0 if none does. */
int64_t mr_cpus_for_size(const mr_cluster *cluster, const mr_job *job, int64_t predicted,
                         double size);
