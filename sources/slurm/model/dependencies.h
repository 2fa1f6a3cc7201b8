/* Turns the dependencies of a workload's jobs from Slurm's syntax into references to its jobs. */
#pragma once

#include "sources/slurm/model/workload.h"

/* A dependency on a job that the workload lacks is taken to end when the job became eligible. */
int mr_link_dependencies(mr_workload *workload, mr_error *err);
