/* Gives a cluster state the finished jobs and the bypasses that go with a snapshot of Slurm. */
#pragma once

#include "engine/site_factors/cluster_state.h"
#include "sources/slurm/accounting/past_jobs.h"
#include "sources/slurm/cluster/snapshot.h"

/* Meets the needs `history` and `bypassed` in `state`, or records there why it cannot. With
 * `limits` it runs sacct, as mr_poll_past_jobs does, and otherwise it reads the snapshot's own
 * file. */
int mr_read_snapshot_past(const mr_slurm_snapshot *snapshot, mr_needs needs,
                          const mr_run_options *limits, mr_past_jobs *cache,
                          mr_cluster_state *state, mr_error *err);
