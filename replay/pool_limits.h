/* Warns of what a log has and a replay on one pool of CPUs leaves out. */
#pragma once

#include "replay/log/log.h"

/* Says nothing if the log's jobs have no GPUs, no memory and a single partition. */
int mr_warn_of_pool_limits(const mr_job_log *log, mr_log warn, void *data, mr_error *err);
