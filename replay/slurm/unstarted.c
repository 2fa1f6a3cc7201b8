#include "replay/slurm/unstarted.h"

#include "util/array.h"

#include <stdlib.h>

enum { EXAMPLES = 3 };

typedef struct {
    size_t count;
    uint32_t examples[EXAMPLES];
} job_group;

static void put_never(mr_buffer *out, const mr_cause *cause, const mr_sched_cluster *cluster,
                      const mr_job *job)
{
    static const char *const owners[] = {[MR_OWNER_QOS] = "QOS",
                                         [MR_OWNER_ASSOCIATION] = "account",
                                         [MR_OWNER_PARTITION] = "partition"};
    if (cause->never == MR_NEVER_NO_PARTITION && !*job->partitions)
        mr_put(out, "no partition is named, and the cluster has no default one");
    else if (cause->never == MR_NEVER_NO_PARTITION)
        mr_put_format(out, "the cluster has no partition '%s'", mr_excerpt(job->partitions).text);
    else if (cause->never == MR_NEVER_NO_NODES)
        mr_put_format(
            out, "the nodes of partition '%s' lack the CPUs, memory, GPUs or features asked for",
            mr_excerpt(cluster->partitions[cause->partition].name).text);
    else
        mr_put_format(out, "the request is over %s of %s '%s'", cause->limit->name,
                      owners[cause->limit->owner], mr_excerpt(cause->limit->owner_name).text);
}

static void put_reason(mr_buffer *out, const mr_cause *cause, const mr_sched_cluster *cluster,
                       const mr_job *job)
{
    static const char *const reasons[MR_CAUSE_RESOURCES + 1] = {
        [MR_CAUSE_HELD] = "the log shows no release from a hold or a dependency",
        [MR_CAUSE_DEPENDENCY] = "a dependency is never met",
        [MR_CAUSE_NODES_DOWN] = "the nodes or the partition stay down",
        [MR_CAUSE_RESERVATION] = "a reservation is over, or leaves too few nodes"};
    if (cause->code == MR_CAUSE_NEVER)
        put_never(out, cause, cluster, job);
    else
        mr_put(
            out,
            reasons[cause->code]
                ? reasons[cause->code]
                : "the nodes that Slurm would choose pass a limit, or no scheduler gets that far");
}

static void report_group(const job_group *group, const char *reason, const mr_job_log *jobs,
                         mr_log log, void *data)
{
    mr_buffer ids = {0};
    for (size_t i = 0; i < MR_MIN(group->count, EXAMPLES); i++)
        mr_put_format(&ids, "%s%s", i ? ", " : "",
                      mr_excerpt(jobs->jobs[group->examples[i]].id).text);
    mr_note(log, data, "%zu job%s can never start (%s%s): %s", group->count,
            group->count == 1 ? "" : "s", mr_buffer_text(&ids),
            group->count > EXAMPLES ? ", ..." : "", reason);
    mr_buffer_clear(&ids);
}

typedef struct {
    mr_symbols reasons;
    job_group *groups; /* By symbol. */
    size_t capacity;
} tally;

static int count_job(tally *all, uint32_t job, const char *reason, mr_error *err)
{
    uint32_t symbol = mr_symbols_keep(&all->reasons, &reason, err);
    if (symbol == MR_NONE || MR_RESERVE(all->groups, all->capacity, (size_t)symbol + 1, err) < 0)
        return -1;
    job_group *group = &all->groups[symbol];
    if (group->count < EXAMPLES)
        group->examples[group->count] = job;
    group->count++;
    return 0;
}

int mr_report_unstarted(mr_sched *sched, const mr_cluster_replay *replay, mr_log log, void *data,
                        mr_error *err)
{
    tally all = {0};
    mr_buffer reason = {0};
    int status = 0;
    for (uint32_t i = 0; i < replay->log->count && status == 0; i++) {
        const mr_job_outcome *outcome = mr_sched_outcome(sched, i);
        if (outcome->first_start != MR_NEVER || outcome->stage == MR_STAGE_ENDED)
            continue;
        mr_cause cause = mr_sched_cause(sched, i);
        reason.length = 0;
        put_reason(&reason, &cause, &replay->model.cluster,
                   &replay->cluster_log->workload.jobs[i].job);
        status = count_job(&all, i, mr_buffer_text(&reason), err);
    }
    for (uint32_t symbol = 1; status == 0 && symbol < mr_symbols_end(&all.reasons); symbol++)
        report_group(&all.groups[symbol], mr_symbols_text(&all.reasons, symbol), replay->log, log,
                     data);
    mr_buffer_clear(&reason);
    mr_symbols_clear(&all.reasons);
    free(all.groups);
    return status;
}
