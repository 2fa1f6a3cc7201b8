/* Reads the optional inputs of policies from a snapshot of Slurm. */
#pragma once

#include "sources/slurm/cluster/snapshot.h"
#include "sources/source.h"

/* Returns as much of `needs` as the snapshot knows, or NULL on failure. With `limits`, the snapshot
 * is of the live cluster, and the commands for the reservations and the past jobs are run first.
 * With a `cache` too, sacct is asked only for the jobs that the cache lacks. */
mr_cluster_state *mr_read_slurm_cluster_state(mr_slurm_snapshot *snapshot, mr_needs needs,
                                              const mr_run_options *limits, mr_history_cache *cache,
                                              mr_error *err);
