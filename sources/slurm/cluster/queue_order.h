/* Derives the rules of Slurm's queue order from a cluster: its tiers, and who may preempt whom. */
#pragma once

#include "engine/order/slurm_order.h"
#include "sources/slurm/cluster/cluster.h"

/* Returns NULL on failure. */
mr_slurm_order *mr_cluster_new_order(const mr_cluster *cluster, mr_error *err);
