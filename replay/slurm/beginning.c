#include "replay/slurm/beginning.h"

#include "sources/slurm/source.h"

#include <math.h>
#include <stdlib.h>

/* `sacct --starttime` lists no job that ended earlier, so the first end is just after that time.
 * Most ids before it are then missing, which tells such a log from one that begins on an empty
 * cluster. */
static mr_time guess_beginning(const mr_workload *workload)
{
    mr_time first_end = MR_NEVER;
    for (size_t i = 0; i < workload->count; i++) {
        if (workload->records[i].end != MR_UNSET)
            first_end = MR_MIN(first_end, workload->records[i].end);
    }
    int64_t lowest = INT64_MAX, highest = 0, count = 0;
    for (; (size_t)count < workload->count && workload->jobs[count].job.submit < first_end;
         count++) {
        lowest = MR_MIN(lowest, workload->records[count].number);
        highest = MR_MAX(highest, workload->records[count].number);
    }
    bool is_cut = first_end != MR_NEVER && (size_t)count < workload->count && count &&
                  highest - lowest >= 2 * count;
    return is_cut ? first_end : workload->jobs[0].job.submit;
}

static int mark_running(mr_cluster_log *log, mr_error *err)
{
    mr_workload *workload = &log->workload;
    for (size_t i = 0; i < workload->count && workload->jobs[i].job.submit < log->begin; i++) {
        mr_sched_job *job = &workload->jobs[i];
        const mr_job_record *record = &workload->records[i];
        if (record->start == MR_UNSET || record->start >= log->begin)
            continue;
        job->job.state = MR_RUNNING;
        job->job.start = record->start;
        if (mr_workload_nodes(workload, &log->model.cluster, record->hosts, &job->running_on, err) <
            0)
            return -1;
    }
    return 0;
}

/* ---- Usage ---------------------------------------------------------------------------------- */

/* Returns the seconds from `start` to `end`, each decayed up to `now`. */
static double decayed_seconds(mr_time start, mr_time end, mr_time now, double half_life)
{
    if (end <= start || half_life <= 0)
        return (double)MR_MAX(end - start, 0);
    return half_life / M_LN2 *
           (exp2((double)(end - now) / half_life) - exp2((double)(start - now) / half_life));
}

static size_t association_index(const mr_sched_cluster *cluster, const char *account,
                                const char *user, const char *partition)
{
    const mr_sched_association *found =
        mr_sched_find_association(cluster, account, user, partition);
    found = found ? found : mr_sched_find_association(cluster, account, user, NULL);
    return found ? (size_t)(found - cluster->associations) : cluster->association_count;
}

/* Adds up what the log's jobs contribute to each association's usage at `now`. */
static void add_logged_usage(const mr_cluster_log *log, mr_time now, double half_life, double *sums)
{
    for (size_t i = 0; i < log->workload.count; i++) {
        const mr_job *job = &log->workload.jobs[i].job;
        const mr_job_record *record = &log->workload.records[i];
        if (record->last_start == MR_UNSET)
            continue;
        mr_time end = record->end == MR_UNSET ? now : MR_MIN(record->end, now);
        double seconds =
            decayed_seconds(MR_MAX(record->last_start, log->begin), end, now, half_life);
        sums[association_index(&log->model.cluster, job->account, job->user, job->partitions)] +=
            record->billing * seconds;
    }
}

/* sshare shows usage at the end of the log. What the log's own jobs do not account for was there at
 * its beginning. Undoing a long decay magnifies errors, so today's usage caps the result. */
static int estimate_usage(mr_cluster_log *log, mr_time now, mr_error *err)
{
    const mr_cluster *slurm = mr_slurm_snapshot_cluster(mr_slurm_snapshot_of(log->source));
    double half_life = (double)slurm->settings.decay_half_life;
    double growth = half_life > 0 ? exp2(fmin((double)(now - log->begin) / half_life, 64)) : 1;
    double *logged = calloc(log->model.cluster.association_count + 1, sizeof *logged);
    if (!logged || !(log->usage = calloc(slurm->association_count + 1, sizeof *log->usage))) {
        free(logged);
        return mr_fail_memory(err);
    }
    add_logged_usage(log, now, half_life, logged);
    for (size_t i = 0; i < slurm->association_count; i++) {
        const mr_association *rule = &slurm->associations[i].rule;
        size_t own =
            association_index(&log->model.cluster, rule->account, rule->user, rule->partition);
        if (*rule->user)
            log->usage[i] = fmin(fmax(rule->usage - logged[own], 0) * growth, rule->usage);
    }
    free(logged);
    return 0;
}

int mr_set_beginning(mr_cluster_log *log, bool is_sacct, mr_error *err)
{
    mr_time first = log->workload.jobs[0].job.submit, now = log->source->time, since = log->begin;
    log->begin =
        since == MR_UNSET && is_sacct ? guess_beginning(&log->workload) : MR_MAX(since, first);
    if (mark_running(log, err) < 0)
        return -1;
    return now > log->begin ? estimate_usage(log, now, err) : 0;
}
