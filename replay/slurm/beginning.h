/* The state of the cluster when a log begins: the jobs that were running, and fair-share usage. */
#pragma once

#include "replay/slurm/cluster_log.h"

/* Sets the log's `begin` and `usage`, and marks the jobs that were running then. `since` may be
 * MR_UNSET. The beginning of sacct's output is then worked out from its jobs. */
int mr_set_beginning(mr_cluster_log *log, bool is_sacct, mr_time since, mr_error *err);
