#include "sources/slurm/accounting/past_jobs.h"

#include "sources/slurm/model/history.h"

void mr_past_jobs_clear(mr_past_jobs *past)
{
    mr_finished_jobs_clear(&past->finished);
    mr_backfills_clear(&past->backfills);
    *past = (mr_past_jobs){0};
}

/* A job whose last run was interrupted may yet be requeued, and would then count twice. */
int mr_add_finished_jobs(const mr_workload *workload, mr_time since, mr_finished_jobs *history,
                         mr_error *err)
{
    for (size_t i = 0; i < workload->count; i++) {
        const mr_job_record *record = &workload->records[i];
        mr_job job = workload->jobs[i].job;
        job.cpus = MR_MAX(job.cpus, job.placed_cpus);
        if (record->last_start != MR_UNSET && record->end >= MR_MAX(since, 0) &&
            !record->was_interrupted &&
            mr_finished_jobs_add(history, &job, record->last_start, record->end, err) < 0)
            return -1;
    }
    return 0;
}

/* The totals do not depend on where a job ran, so the model needs no nodes. */
int mr_read_finished_jobs(mr_finished_jobs *finished, mr_input *input, const char *cluster_name,
                          mr_time since, mr_error *err)
{
    const mr_slurm_model no_nodes = {0};
    mr_history_options options = {&no_nodes, .cluster_name = cluster_name, .is_for_policies = true};
    mr_slurm_history history = {0};
    int result = mr_read_slurm_history(input, &options, &history, err);
    if (result == 0)
        result = mr_add_finished_jobs(&history.workload, since, finished, err);
    mr_workload_clear(&history.workload);
    return result;
}

/* Adds to `past` what one need takes from sacct's output, if the query has that need. */
static int parse_for(mr_need need, mr_past_jobs *past, const mr_past_query *query, mr_time since,
                     mr_buffer *output, mr_error *err)
{
    if (!mr_has_need(query->needs, need))
        return 0;
    mr_input *input = mr_input_from_memory("sacct", mr_buffer_text(output), output->length, err);
    if (!input)
        return -1;
    int result =
        need == MR_NEED_HISTORY
            ? mr_read_finished_jobs(&past->finished, input, query->cluster_name, since, err)
            : mr_backfills_read(&past->backfills, input, query->cluster_name, since, err);
    mr_input_close(input);
    return result;
}

/* When slurmdbd's own query of its database fails, sacct prints no job and no error. */
static int check_not_empty(const mr_past_query *query, mr_buffer *output, mr_error *err)
{
    if (mr_sacct_lists_jobs(output) || query->oldest_run > query->now - MR_DATABASE_LAG)
        return 0;
    return mr_fail(err, MR_EIO,
                   "sacct lists no jobs, although some are running: check slurmdbd's log, and that "
                   "AccountingStorageEnforce and PrivateData let it record and show jobs");
}

static int read_since(mr_past_jobs *past, const mr_past_query *query, mr_sacct_request command,
                      const mr_run_options *limits, mr_error *err)
{
    mr_run_options patient = *limits;
    patient.timeout *= MR_HISTORY_PATIENCE;
    command.columns = MR_HISTORY_FORMAT;
    command.states = "R,S"; /* This includes the jobs that have ended since. */
    mr_buffer output = {0};
    bool failed = mr_run_sacct(&command, &patient, &output, err) < 0 ||
                  check_not_empty(query, &output, err) < 0 ||
                  parse_for(MR_NEED_HISTORY, past, query, command.since, &output, err) < 0 ||
                  parse_for(MR_NEED_BYPASSED, past, query, command.since, &output, err) < 0;
    mr_buffer_clear(&output);
    return failed ? -1 : 0;
}

/* Adds the jobs and starts of `from` between `to->first` and `end`. */
static int copy_until(mr_past_jobs *to, const mr_past_jobs *from, mr_time end, mr_error *err)
{
    if (mr_finished_jobs_copy(&to->finished, &from->finished, to->first, end, err) < 0)
        return -1;
    return mr_backfills_copy(&to->backfills, &from->backfills, to->first, end, err);
}

/* The cache leaves out the last few minutes, of which the database may learn more yet. */
static int renew_cache(mr_past_jobs *cache, const mr_past_jobs *past, mr_time end, mr_error *err)
{
    mr_past_jobs renewed = {.kinds = past->kinds, .first = past->first, .end = end};
    int result = copy_until(&renewed, past, end, err);
    mr_past_jobs_clear(result < 0 ? &renewed : cache);
    if (result == 0)
        *cache = renewed;
    return result;
}

int mr_poll_past_jobs(mr_past_jobs *past, const mr_past_query *query, mr_sacct_request command,
                      const mr_run_options *limits, mr_past_jobs *cache, mr_error *err)
{
    mr_time settled = query->now - MR_DATABASE_LAG;
    mr_time first = MR_MIN(query->now - query->needs.window, settled);
    if (mr_has_need(query->needs, MR_NEED_BYPASSED))
        first = MR_MIN(first, query->oldest_wait);
    *past = (mr_past_jobs){.kinds = query->needs.kinds, .first = MR_MAX(first, 0), .end = MR_NEVER};
    bool uses_cache = cache && cache->kinds == past->kinds && cache->first <= past->first &&
                      cache->end <= query->now;
    command.since = uses_cache ? MR_MAX(cache->end, past->first) : past->first;
    if ((uses_cache && copy_until(past, cache, command.since, err) < 0) ||
        read_since(past, query, command, limits, err) < 0 ||
        (cache && renew_cache(cache, past, MR_MAX(settled, command.since), err) < 0))
        return -1;
    return mr_backfills_index(&past->backfills, err);
}
