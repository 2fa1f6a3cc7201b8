/* Slurm's job size counts the CPUs of the scheduler's last trial placement, which no command
 * prints. It is more than the request where jobs get whole cores, sockets or nodes. */
#ifndef MR_SOURCES_SLURM_JOBS_PLACEMENT_H
#define MR_SOURCES_SLURM_JOBS_PLACEMENT_H

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/jobs/job.h"

typedef struct {
    int64_t cpus;
    bool is_guess; /* It depends on which nodes the scheduler picked, or whether it has tried. */
} mr_placement;

/* For a pending job. */
mr_placement mr_predict_placement(const mr_cluster *cluster, const mr_slurm_job *job);
/* The CPUs that give the job that factor for job size, as far as sprio's decimals show it:
 * `predicted` if they do, or 0 if none do. */
int64_t mr_cpus_for_size(const mr_cluster *cluster, const mr_job *job, int64_t predicted,
                         double size);

#endif
