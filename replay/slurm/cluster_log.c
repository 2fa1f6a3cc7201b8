#include "replay/slurm/cluster_log.h"

#include "replay/slurm/beginning.h"
#include "sources/slurm/model/history.h"
#include "sources/slurm/source.h"
#include "util/array.h"

#include <stdlib.h>

enum { SAMPLE_BYTES = 4096 };

#define WARN(options, ...) mr_note((options)->log, (options)->log_data, __VA_ARGS__)

static const mr_cluster *slurm_of(const mr_cluster_log *cluster_log)
{
    return mr_slurm_snapshot_cluster(mr_slurm_snapshot_of(cluster_log->source));
}

/* ---- Reading -------------------------------------------------------------------------------- */

static void add_skip_reason(mr_job_log *log, const char *name, const char *meaning, size_t count)
{
    if (count)
        log->reasons[log->reason_count++] = (mr_skip_reason){name, meaning, count};
    log->skipped += count;
}

static void warn_of_history(const mr_slurm_history *history, const char *name, const char *cluster,
                            const mr_log_options *options)
{
    if (history->clusters.other_rows)
        WARN(options, "%s: skipped %zu rows of other clusters than '%s', such as '%s'", name,
             history->clusters.other_rows, mr_excerpt(cluster).text, history->clusters.other.text);
    if (history->repeated_rows)
        WARN(options, "%s: skipped %zu rows that repeated an earlier one", name,
             history->repeated_rows);
    if (history->on_unknown_nodes)
        WARN(options,
             "%s: %zu jobs ran on nodes that the cluster '%s' lacks: its nodes have changed, "
             "or the log is from another cluster",
             name, history->on_unknown_nodes, mr_excerpt(cluster).text);
    if (!history->has_submit_lines && history->workload.count)
        WARN(options,
             "%s has no SubmitLine, so dependencies and array throttles are not known: each "
             "job becomes eligible when the log says",
             name);
}

static int read_sacct(mr_cluster_log *cluster_log, mr_input *input, const mr_log_options *options,
                      mr_job_log *log, mr_error *err)
{
    const char *cluster = mr_or_empty(slurm_of(cluster_log)->name), *name = mr_input_name(input);
    mr_history_options reading = {.model = &cluster_log->model,
                                  .cluster_name = cluster,
                                  .columns = options->columns,
                                  .log = options->log,
                                  .log_data = options->log_data,
                                  .since = cluster_log->begin};
    mr_slurm_history history = {0};
    int status = mr_read_slurm_history(input, &reading, &history, err);
    cluster_log->workload = history.workload;
    if (status < 0)
        return -1;
    warn_of_history(&history, name, cluster, options);
    add_skip_reason(log, "other_cluster", "were of another cluster", history.clusters.other_rows);
    add_skip_reason(log, "repeated", "repeated an earlier row", history.repeated_rows);
    log->is_from_slurm = true;
    return 0;
}

/* The format knows only CPUs, so its jobs ask for tasks, in the default partition. */
static mr_job_draft draft_of(const mr_logged_job *logged, size_t position)
{
    mr_job job = mr_job_defaults();
    mr_describe_logged_job(logged, &job);
    job.id = logged->id;
    job.nodes = 1;
    job.partitions = "";
    mr_job_draft draft = mr_job_draft_of(&job);
    draft.job.run_time = logged->run;
    draft.job.may_spread = true;
    draft.record.number = (int64_t)position;
    if (logged->recorded_wait >= 0) {
        draft.record.start = draft.record.last_start = logged->submit + logged->recorded_wait;
        draft.record.end = draft.record.start + logged->run;
    }
    return draft;
}

static int read_swf(mr_cluster_log *cluster_log, mr_input *input, const mr_log_options *options,
                    mr_job_log *log, mr_error *err)
{
    mr_log_options sized = *options;
    sized.cpus = mr_sched_cluster_totals(&cluster_log->model.cluster).cpus;
    if (mr_read_job_log_from(input, &sized, log, err) < 0)
        return -1;
    for (size_t i = 0; i < log->count; i++) {
        const mr_logged_job *job = &log->jobs[i];
        bool is_over = job->submit + MR_MAX(job->recorded_wait, 0) + job->run < cluster_log->begin;
        if (!is_over && mr_workload_add(&cluster_log->workload, draft_of(job, i), err) < 0)
            return -1;
    }
    return mr_workload_finish(&cluster_log->workload, err);
}

static int read_jobs(mr_cluster_log *cluster_log, mr_input *input, const mr_log_options *options,
                     mr_job_log *log, mr_error *err)
{
    char *bytes;
    size_t length;
    int found = mr_input_peek(input, SAMPLE_BYTES, &bytes, &length, err);
    if (found < 0)
        return -1;
    const char *first = found ? bytes + strspn(bytes, " \t\r\n") : "";
    bool is_swf = *first == ';' || (strchr("0123456789", *first) && !strchr(first, '|'));
    if ((is_swf ? read_swf : read_sacct)(cluster_log, input, options, log, err) < 0)
        return -1;
    if (!cluster_log->workload.count)
        return mr_fail(err, MR_EINVAL, "%s: the log has no jobs%s", mr_input_name(input),
                       cluster_log->begin == MR_UNSET ? "" : " in that period");
    return 0;
}

/* ---- The same jobs, for measuring ----------------------------------------------------------- */

static mr_logged_job logged_job_of(const mr_sched_job *given, const mr_job_record *record)
{
    const mr_job *job = &given->job;
    bool has_started = record->start != MR_UNSET;
#define COPY_STRING(constant, member, ...) .member = job->member,
    return (mr_logged_job){
        .id = job->id,
        .submit = job->submit,
        .run = given->run_time,
        .time_limit = job->time_limit > 0 ? MR_MIN(job->time_limit, MR_SCHED_YEAR) : MR_SCHED_YEAR,
        .recorded_wait = has_started ? MR_MAX(record->start - job->submit, 0) : -1,
        .cpus = MR_MAX(job->cpus, job->placed_cpus),
        .nodes = job->nodes,
        .gpus = job->gpus,
        .memory = job->memory,
        MR_GIVEN_TEXTS(COPY_STRING)};
}

static int fill_log(mr_cluster_log *cluster_log, mr_job_log *log, mr_error *err)
{
    const mr_workload *workload = &cluster_log->workload;
    if (MR_RESIZE(log->jobs, workload->count, err) < 0 ||
        MR_RESIZE(cluster_log->is_measured, workload->count, err) < 0)
        return -1;
    log->count = log->capacity = workload->count;
    bool has_starts = false;
    for (size_t i = 0; i < log->count; i++) {
        log->jobs[i] = logged_job_of(&workload->jobs[i], &workload->records[i]);
        has_starts |= log->jobs[i].recorded_wait >= 0;
    }
    for (size_t i = 0; i < log->count; i++)
        cluster_log->is_measured[i] =
            workload->jobs[i].job.state != MR_RUNNING &&
            (!has_starts || !log->is_from_slurm || log->jobs[i].recorded_wait >= 0);
    mr_sched_totals totals = mr_sched_cluster_totals(&cluster_log->model.cluster);
    log->cpus = totals.cpus;
    log->nodes = totals.nodes;
    return 0;
}

static void warn_of_unmeasured(const mr_cluster_log *cluster_log, const mr_log_options *options)
{
    enum { RUNNING, CANCELLED, WAITING, KINDS };
    static const char *const meanings[KINDS] = {
        "running when the log begins", "cancelled while waiting", "still waiting at its end"};
    size_t counts[KINDS] = {0};
    for (size_t i = 0; i < cluster_log->workload.count; i++) {
        const mr_sched_job *job = &cluster_log->workload.jobs[i];
        size_t kind = job->job.state == MR_RUNNING ? RUNNING : job->cancel_at ? CANCELLED : WAITING;
        counts[kind] += !cluster_log->is_measured[i];
    }
    mr_buffer list = {0};
    for (size_t kind = 0; kind < KINDS; kind++) {
        if (counts[kind])
            mr_put_format(&list, "%s%zu %s", list.length ? ", " : "", counts[kind], meanings[kind]);
    }
    if (list.length)
        WARN(options, "some jobs take part but are not measured: %s", mr_buffer_text(&list));
    mr_buffer_clear(&list);
}

static void warn_of_omissions(const mr_symbols *omissions, const mr_log_options *options)
{
    mr_buffer list = {0};
    for (uint32_t symbol = 1; symbol < mr_symbols_end(omissions); symbol++)
        mr_put_format(&list, "%s%s", list.length ? "; " : "", mr_symbols_text(omissions, symbol));
    if (list.length)
        WARN(options, "the model of this cluster leaves out: %s", mr_buffer_text(&list));
    mr_buffer_clear(&list);
}

int mr_read_cluster_log(const mr_source *source, mr_input *input, mr_time since,
                        const mr_log_options *options, mr_cluster_log *cluster_log, mr_job_log *log,
                        mr_error *err)
{
    cluster_log->source = source;
    cluster_log->begin = since;
    if (mr_read_slurm_model(mr_slurm_snapshot_of(source), NULL, &cluster_log->model, err) < 0 ||
        read_jobs(cluster_log, input, options, log, err) < 0 ||
        mr_set_beginning(cluster_log, log->is_from_slurm, err) < 0 ||
        fill_log(cluster_log, log, err) < 0)
        return -1;
    log->source = source;
    log->usage = cluster_log->usage;
    warn_of_omissions(&cluster_log->model.omissions, options);
    warn_of_unmeasured(cluster_log, options);
    return 0;
}

void mr_cluster_log_clear(mr_cluster_log *cluster_log)
{
    mr_slurm_model_clear(&cluster_log->model);
    mr_workload_clear(&cluster_log->workload);
    free(cluster_log->is_measured);
    free(cluster_log->usage);
    *cluster_log = (mr_cluster_log){0};
}
