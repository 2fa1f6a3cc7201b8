/* sacct --duplicates has a row for each run of a requeued job. This joins them into one job. */
#pragma once

#include "sources/slurm/model/workload.h"

/* Joins the workload's drafts, and drops and counts those that only repeat another. Different jobs
 * with one id, as after Slurm's counter has wrapped, are numbered: 17, 17#2, 17#3. */
int mr_join_attempts(mr_workload *workload, size_t *repeats, mr_error *err);
