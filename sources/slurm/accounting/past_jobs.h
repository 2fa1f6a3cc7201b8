/* What policies need from Slurm's accounting: the finished jobs for `history`, and the backfilled
 * starts for `bypassed`. The commands, the daemon and the plugin all read them through here. */
#pragma once

#include "engine/site_factors/finished_jobs.h"
#include "engine/site_factors/needs.h"
#include "sources/slurm/accounting/backfills.h"
#include "sources/slurm/accounting/sacct.h"
#include "sources/slurm/model/workload.h"

/* The jobs that ended, and the starts that were made, from `first` up to before `end`. A zeroed
 * struct has none. */
typedef struct mr_past_jobs {
    mr_finished_jobs finished;
    mr_backfills backfills;
    unsigned kinds; /* As in mr_needs: which of the two were read. */
    mr_time first;
    mr_time end;
} mr_past_jobs;

/* What is to be read, and for which queue. */
typedef struct {
    mr_needs needs;
    const char *cluster_name; /* May be NULL. */
    mr_time now;
    mr_time oldest_wait; /* When the longest wait of a ready job began, or MR_NEVER. */
    mr_time oldest_run;  /* The earliest start of a running job, or MR_NEVER. */
} mr_past_query;

static inline bool mr_needs_past_jobs(mr_needs needs)
{
    return mr_has_need(needs, MR_NEED_HISTORY) || mr_has_need(needs, MR_NEED_BYPASSED);
}

void mr_past_jobs_clear(mr_past_jobs *past);
/* Runs sacct, and fills the zeroed `past`, which needs clearing even after a failure. Of `command`,
 * only the program and the slurm.conf are used. With a `cache`, which starts zeroed, sacct is asked
 * only for what earlier calls have not read. */
int mr_poll_past_jobs(mr_past_jobs *past, const mr_past_query *query, mr_sacct_request command,
                      const mr_run_options *limits, mr_past_jobs *cache, mr_error *err);

/* Adds the jobs in the output of sacct that finished at `since` or later. */
int mr_read_finished_jobs(mr_finished_jobs *finished, mr_input *input, const char *cluster_name,
                          mr_time since, mr_error *err);
/* Adds the same from a workload. */
int mr_add_finished_jobs(const mr_workload *workload, mr_time since, mr_finished_jobs *history,
                         mr_error *err);
