/* The state of the cluster when a log begins: the jobs that were running, and fair-share usage. */
#pragma once

#include "replay/slurm/cluster_log.h"

/* Sets the log's `begin` and `usage`, and marks the jobs that were running then. If `begin`
 * is MR_UNSET at first, the beginning of sacct's output is worked out from its jobs. */
int mr_set_beginning(mr_cluster_log *log, bool is_sacct, mr_error *err);
