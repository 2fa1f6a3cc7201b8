/* The jobs come from squeue, as for ranking. Where they run and what they wait for comes from
 * `scontrol -o show job`. */
#include "sources/slurm/model/queue.h"

#include "formats/values/scan.h"
#include "formats/values/units.h"
#include "util/array.h"

#include <stdlib.h>

enum {
    DEPENDENCY,
    ELIGIBLE,
    START,
    NODES,
    REQUIRED,
    EXCLUDED,
    SHARING,
    REQUEUE,
    THROTTLE,
    DETAIL_COUNT
};

static const char *const detail_keys[DETAIL_COUNT] = {
    " Dependency=",  " EligibleTime=",  " StartTime=", " NodeList=",         " ReqNodeList=",
    " ExcNodeList=", " OverSubscribe=", " Requeue=",   " ArrayTaskThrottle="};

typedef struct {
    const char *values[DETAIL_COUNT]; /* NULL if not printed. */
} job_details;

typedef struct {
    const mr_sched_cluster *cluster;
    mr_workload *workload;
    mr_symbols ids;
    job_details *details; /* By symbol in `ids`. */
    size_t capacity;
} queue_reader;

/* ---- scontrol's details --------------------------------------------------------------------- */

/* scontrol does not quote a job's name, which comes after the throttle and before the rest. */
static int read_details(queue_reader *r, const char *line, job_details *details, mr_error *err)
{
    const char *after_name = strstr(line, " JobState=");
    for (size_t i = 0; i < DETAIL_COUNT; i++) {
        const char *from = i == THROTTLE ? line : after_name;
        const char *value = from && !details->values[i] ? strstr(from, detail_keys[i]) : NULL;
        if (!value)
            continue;
        value += strlen(detail_keys[i]);
        size_t length = strncmp(value, "(null)", strlen("(null)")) ? strcspn(value, " ") : 0;
        uint32_t symbol = mr_symbols_add_bytes(&r->workload->strings, value, length);
        if (symbol == MR_NONE)
            return mr_fail_memory(err);
        details->values[i] = mr_symbols_text(&r->workload->strings, symbol);
    }
    return 0;
}

/* A name may hold newlines, so a line that begins no job continues the one before. */
static int read_all_details(queue_reader *r, mr_input *input, mr_error *err)
{
    static const char opening[] = "JobId=";
    uint32_t job = 0;
    char *line;
    int status;
    while ((status = mr_input_line(input, &line, NULL, err)) > 0) {
        if (strncmp(line, opening, strlen(opening)) == 0) {
            const char *id = line + strlen(opening);
            job = mr_symbols_add_bytes(&r->ids, id, strcspn(id, " "));
        }
        if (job == MR_NONE || MR_RESERVE(r->details, r->capacity, (size_t)job + 1, err) < 0)
            return mr_fail_memory(err);
        if (read_details(r, line, &r->details[job], err) < 0)
            return -1;
    }
    return status;
}

static mr_time time_in(const char *text)
{
    mr_time time = MR_UNSET;
    mr_parse_time(mr_or_empty(text), &time, NULL);
    return time;
}

static int64_t number_in(const char *text, int64_t otherwise)
{
    mr_parse_integer_in(mr_or_empty(text), 0, UINT32_MAX, &otherwise, NULL);
    return otherwise;
}

static int apply_details(queue_reader *r, const char *const *values, mr_job_draft *draft,
                         mr_error *err)
{
    mr_sched_job *job = &draft->job;
    bool is_running = job->job.state == MR_RUNNING;
    draft->record.hosts = values[NODES];
    draft->record.dependency = is_running ? NULL : values[DEPENDENCY];
    draft->record.eligible = time_in(values[ELIGIBLE]);
    draft->record.start = time_in(values[START]);
    job->begin = MR_MAX(draft->record.eligible, 0);
    job->is_exclusive = strcmp(mr_or_empty(values[SHARING]), "NO") == 0;
    job->forbids_requeue = number_in(values[REQUEUE], 1) == 0;
    job->throttle = (uint32_t)number_in(values[THROTTLE], 0);
    const mr_node_list **lists[DETAIL_COUNT] = {[NODES] = &job->running_on,
                                                [REQUIRED] = &job->only_nodes,
                                                [EXCLUDED] = &job->excluded_nodes};
    for (size_t i = NODES; i <= EXCLUDED; i++) {
        if (mr_workload_nodes(r->workload, r->cluster, mr_or_empty(values[i]), lists[i], err) < 0)
            return -1;
    }
    if (job->only_nodes && (int64_t)job->only_nodes->count < job->job.nodes)
        job->only_nodes = NULL;
    return 0;
}

/* ---- squeue's jobs -------------------------------------------------------------------------- */

static const char *extra_of(const mr_job *job, const char *name)
{
    for (size_t i = 0; i < job->extra_count; i++) {
        if (strcmp(job->extra[i].name, name) == 0)
            return job->extra[i].value;
    }
    return "";
}

static int add_job(void *data, const mr_job *job, mr_error *err)
{
    queue_reader *r = data;
    mr_job_draft draft = mr_job_draft_of(job);
    draft.record.raw_id = number_in(job->id, 0);
    draft.record.number = number_in(extra_of(job, "array_job_id"), draft.record.raw_id);
    draft.record.task = number_in(extra_of(job, "array_task_id"), -1);
    draft.job.run_time =
        job->time_limit > 0 ? MR_MIN(job->time_limit, MR_SCHED_YEAR) : MR_SCHED_YEAR;
    draft.job.constraints = extra_of(job, "constraints");
    draft.job.may_spread = job->cpus % MR_MAX(job->nodes, 1) || mr_must_spread(r->cluster, job);
    uint32_t symbol = mr_symbols_find(&r->ids, job->id);
    if (symbol == MR_NONE && job->state == MR_BLOCKED)
        draft.job.job.state = MR_HELD;
    if ((symbol != MR_NONE && apply_details(r, r->details[symbol].values, &draft, err) < 0) ||
        mr_workload_gpu_type(r->workload, job->tres, &draft, err) < 0)
        return mr_fail_at(err, "job %s", job->id);
    const char *tasks = extra_of(job, "array_tasks");
    return mr_is_digit(*tasks) && draft.record.task < 0
               ? mr_workload_add_tasks(r->workload, draft, tasks, err)
               : mr_workload_add(r->workload, draft, err);
}

int mr_read_slurm_queue_for_model(mr_slurm_snapshot *snapshot, const mr_slurm_model *model,
                                  mr_workload *workload, mr_error *err)
{
    queue_reader reader = {.cluster = &model->cluster, .workload = workload};
    int status = 0;
    if (mr_slurm_snapshot_has(snapshot, MR_OUTPUT_JOB_DETAILS)) {
        mr_input *input = mr_slurm_snapshot_input(snapshot, MR_OUTPUT_JOB_DETAILS, err);
        status = input ? read_all_details(&reader, input, err) : -1;
        mr_input_close(input);
    }
    if (status == 0)
        status = mr_slurm_snapshot_jobs(snapshot, add_job, &reader, err);
    mr_symbols_clear(&reader.ids);
    free(reader.details);
    return status < 0 ? -1 : mr_workload_finish(workload, err);
}
