/* Slurm's limit on the requests of one user, which SlurmctldParameters=rl_enable turns on for all
 * but root and SlurmUser. */
#pragma once

#include "sources/slurm/cluster/cluster.h"

#include <sys/types.h>

typedef struct {
    bool is_enabled;
    bool applies;       /* It is enabled, and this process's user is not exempt. */
    double bucket_size; /* The requests that a user may make at once. */
    double write_rate;  /* The updates a second that leave enough requests for reading Slurm. */
} mr_slurm_rate_limit;

mr_slurm_rate_limit mr_rate_limit_of(const mr_cluster *cluster);

/* Returns SlurmUser's id, or root's if it is not known. */
uid_t mr_slurm_user_id(const mr_cluster *cluster);
/* Returns whether this process runs as root or as SlurmUser. */
bool mr_is_root_or_slurm_user(const mr_cluster *cluster);
