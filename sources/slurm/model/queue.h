/* Reads the running and waiting jobs of a snapshot, as a starting point for the scheduler model. */
#pragma once

#include "sources/slurm/model/model.h"
#include "sources/slurm/model/workload.h"

#include <moonrank/engine.h>

/* Fills in a zeroed workload, which needs clearing even after a failure. Each waiting task of an
 * array is a job, and every run time is the job's time limit. A record's `raw_id` is the id that
 * `rank` shows, and a waiting job's `start` is Slurm's estimate. Each job takes its `manual` from
 * the job of that id in `ranked`, unless that is NULL. It changes nothing in the snapshot and logs
 * nothing, so another thread may be using the snapshot. */
int mr_read_model_queue(const mr_slurm_snapshot *snapshot, const mr_sched_cluster *cluster,
                        mr_engine *ranked, mr_workload *workload, mr_error *err);
