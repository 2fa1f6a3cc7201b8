/* Reads slurmctld's settings, partitions and associations, as mr_controller describes. */
#pragma once

#include "sources/slurm/plugin/slurmctld/slurm_headers.h"

bool mr_slurmctld_read_cluster(mr_cluster *cluster);
