/* Counts slurmctld's nodes and reads its maintenance reservations, as mr_controller describes. */
#pragma once

#include "sources/slurm/plugin/slurmctld/slurm_headers.h"

bool mr_slurmctld_read_nodes(mr_cluster_state *state);
