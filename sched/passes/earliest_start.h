/* When a job would fit on given nodes, if running jobs lasted to their time limits. */
#pragma once

#include "sched/passes/releases.h"

/* Returns that time, which is now if the job fits at once or by preempting, or MR_NEVER. If it is
 * no later than `latest`, the job's nodes are left in s->chosen. */
mr_time mr_earliest_start(mr_sched *s, mr_releases *releases, const mr_sched_request *request,
                          mr_node_set usable, mr_time latest);
