/* Walks slurmctld's list of jobs and writes their site factors, as mr_controller describes. */
#pragma once

#include "sources/slurm/plugin/slurmctld/slurm_headers.h"

mr_job_summary mr_slurmctld_summarize(job_record_t *job);
void mr_slurmctld_each_job(mr_visitor visit, void *data);
void mr_slurmctld_write_job(void *job, int32_t value);
