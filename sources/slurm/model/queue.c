#include "sources/slurm/model/queue.h"

#include "engine/jobs/fields.h"
#include "formats/job_file/states.h"
#include "sched/forecast/input.h"

#include <inttypes.h>

enum { TASKS_FOLLOWED = 1000 }; /* Of one array. Later ones hardly bear on any next start. */

typedef struct {
    const mr_sched_cluster *cluster;
    mr_engine *ranked;
    mr_workload *workload;
} queue_reader;

/* A site that does not track types of GPU shows the type only in the request, as in gpu:a100:2. */
static int read_gpu_type(mr_workload *workload, const mr_slurm_job *slurm, mr_job_draft *draft,
                         mr_error *err)
{
    const char *requests[] = {slurm->tres_per_node, slurm->tres_per_job, slurm->tres_per_task};
    if (mr_workload_gpu_type(workload, draft->job.job.tres, draft, err) < 0)
        return -1;
    for (size_t i = 0; i < MR_COUNT(requests) && !draft->job.gpu_type; i++) {
        const char *gpu = strstr(mr_or_empty(requests[i]), "gpu:");
        const char *type = gpu ? gpu + strlen("gpu:") : "";
        size_t length = strcspn(type, ":=,");
        if (strspn(type, "0123456789") == length)
            continue;
        uint32_t symbol = mr_symbols_add_bytes(&workload->strings, type, length);
        if (symbol == MR_NONE)
            return mr_fail_memory(err);
        draft->job.gpu_type = mr_symbols_text(&workload->strings, symbol);
    }
    return 0;
}

static int read_nodes(const queue_reader *r, const mr_slurm_job *slurm, mr_sched_job *job,
                      mr_error *err)
{
    bool is_running = job->job.state == MR_RUNNING;
    const char *hosts[] = {is_running ? slurm->nodes : NULL, slurm->required_nodes,
                           slurm->excluded_nodes};
    const mr_node_list **lists[] = {&job->running_on, &job->only_nodes, &job->excluded_nodes};
    for (size_t i = 0; i < MR_COUNT(hosts); i++) {
        if (*mr_or_empty(hosts[i]) &&
            mr_workload_nodes(r->workload, r->cluster, hosts[i], lists[i], err) < 0)
            return mr_fail_at(err, "job %s", job->job.id);
    }
    if (job->only_nodes && (int64_t)job->only_nodes->count < job->job.nodes)
        job->only_nodes = NULL;
    return 0;
}

/* A job that gave a number of tasks, and no number of nodes, takes CPUs wherever they are free. */
static bool may_spread(const queue_reader *r, const mr_slurm_job *slurm, const mr_job *job)
{
    bool has_free_count = slurm->max_nodes != job->nodes && !slurm->tasks_per_node;
    return (has_free_count && slurm->task_count > job->nodes) ||
           (job->state == MR_RUNNING && mr_must_spread(r->cluster, job));
}

static int add_job(void *data, const mr_slurm_job *slurm, const mr_job *job, mr_error *err)
{
    const queue_reader *r = data;
    const mr_job *ranked = r->ranked ? mr_get_job(r->ranked, job->id) : NULL;
    mr_job_draft draft = mr_job_draft_of(job);
    draft.sorts_by_id = true;
    draft.job.job.manual = ranked ? ranked->manual : job->manual;
    draft.job.run_time = mr_planned_limit(job);
    draft.job.begin = slurm->begin;
    draft.job.constraints = slurm->constraints;
    draft.job.is_exclusive = slurm->sharing == MR_SHARING_EXCLUSIVE;
    draft.job.may_spread = may_spread(r, slurm, job);
    draft.job.forbids_requeue = slurm->forbids_requeue;
    draft.record.cpus_per_task = slurm->cpus_per_task;
    draft.record.has_gpus_per_job = mr_count_gpus(slurm->tres_per_job) > 0;
    draft.record.number = draft.record.raw_id = slurm->job_id;
    draft.record.dependency = job->state == MR_RUNNING ? NULL : slurm->dependency;
    draft.record.start = slurm->expected_start ? slurm->expected_start : MR_UNSET;
    if (read_gpu_type(r->workload, slurm, &draft, err) < 0 ||
        read_nodes(r, slurm, &draft.job, err) < 0)
        return -1;
    if (slurm->array_job_id && *mr_or_empty(slurm->array_tasks)) {
        draft.record.number = slurm->array_job_id;
        return mr_workload_add_tasks(r->workload, draft, slurm->array_tasks, err);
    }
    char id[48];
    if (slurm->array_job_id && slurm->array_task_id >= 0) {
        snprintf(id, sizeof id, "%" PRId64 "_%" PRId64, slurm->array_job_id, slurm->array_task_id);
        draft.job.job.id = id;
        /* The model starts an array's tasks in order, so one that waits by itself is kept apart. */
        if (job->state == MR_RUNNING || (job->state != MR_HELD && !job->restarts)) {
            draft.record.number = slurm->array_job_id;
            draft.record.task = slurm->array_task_id;
        }
    }
    return mr_workload_add(r->workload, draft, err);
}

/* squeue shows an array's throttle only with a list of its tasks. Where there is none, a task that
 * is throttled shows that the running ones have reached it. Without a throttle, tasks that have
 * been split off wait by themselves. */
static void share_throttles(mr_workload *workload)
{
    for (size_t first = 0, end; first < workload->count; first = end) {
        uint32_t throttle = 0, running = 0;
        bool is_throttled = false;
        for (end = first;
             end < workload->count && (end == first || workload->jobs[end].continues_array);
             end++) {
            const mr_sched_job *task = &workload->jobs[end];
            throttle = MR_MAX(throttle, task->throttle);
            running += task->job.state == MR_RUNNING;
            is_throttled |= !strcmp(mr_job_extra(&task->job, MR_EXTRA_REASON), "JobArrayTaskLimit");
        }
        throttle = throttle ? throttle : is_throttled ? running : 0;
        for (size_t i = first; i < end; i++) {
            workload->jobs[i].throttle = throttle;
            if (!throttle && i > first &&
                workload->records[i].raw_id != workload->records[i - 1].raw_id)
                workload->jobs[i].continues_array = false;
        }
    }
}

int mr_read_model_queue(const mr_slurm_snapshot *snapshot, const mr_sched_cluster *cluster,
                        mr_engine *ranked, mr_workload *workload, mr_error *err)
{
    queue_reader reader = {cluster, ranked, workload};
    workload->most_tasks = TASKS_FOLLOWED;
    if (mr_slurm_snapshot_job_details(snapshot, add_job, &reader, err) < 0 ||
        mr_workload_finish(workload, err) < 0)
        return -1;
    share_throttles(workload);
    return 0;
}
