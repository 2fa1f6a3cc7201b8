/* Reads the running and waiting jobs of a snapshot, as a starting point for the scheduler model. */
#pragma once

#include "sources/slurm/model/model.h"
#include "sources/slurm/model/workload.h"

/* Fills in a zeroed workload, which needs clearing even after a failure. Each waiting task of an
 * array is a job, and every run time is the job's time limit. A record's `raw_id` is the id that
 * `rank` shows, and a waiting job's `start` is Slurm's estimate. Without jobs.txt, running jobs get
 * any nodes, and jobs that wait for a dependency or a begin time count as held. */
int mr_read_slurm_queue_for_model(mr_slurm_snapshot *snapshot, const mr_slurm_model *model,
                                  mr_workload *workload, mr_error *err);
