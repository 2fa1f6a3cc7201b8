/* Finds a job by the name that squeue prints for it. Slurm knows the records of an array by raw
 * ids, but prints them as 4711_3 or 4711_[4-9]. */
#pragma once

#include "engine/queue_snapshot.h"

/* Returns the slot of the job whose id is `name`, or of the record that holds the tasks named, or
 * MR_NONE. A task that is not in the array's own record costs a scan of one column. */
uint32_t mr_find_job_or_task(const mr_jobs *jobs, const char *name);
