/* Reads one of slurmctld's jobs in full, as mr_controller describes. */
#pragma once

#include "sources/slurm/plugin/slurmctld/slurm_headers.h"

void mr_slurmctld_prefetch_job(const void *record, bool has_record);
void mr_slurmctld_read_job(void *record, mr_controller_job *view);
uint32_t mr_slurmctld_read_priority(const void *job);
/* Frees what reading has cached. A QOS may be renamed, so each update calls this first. */
void mr_slurmctld_clear_job_cache(void);
