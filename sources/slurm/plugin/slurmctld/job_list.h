/* Walks slurmctld's list of jobs, summarizes them and writes their site factors, as mr_controller
 * describes. */
#pragma once

#include "sources/slurm/plugin/slurmctld/slurm_headers.h"

void mr_slurmctld_each_job(mr_job_visitor visit, void *data);
size_t mr_slurmctld_count_jobs(void);
void mr_slurmctld_summarize_jobs(void *const *jobs, size_t count, mr_job_summary *summaries);
void mr_slurmctld_write_job(void *job, int32_t value);
