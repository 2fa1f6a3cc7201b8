#include "sources/slurm/plugin/slurmctld/job_reader.h"

#include <inttypes.h>

static void prefetch_bytes(const void *bytes, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 64)
        __builtin_prefetch((const char *)bytes + offset);
}

void mr_slurmctld_prefetch_job(const void *record, bool has_record)
{
    const job_record_t *job = record;
    if (!has_record) {
        prefetch_bytes(job, sizeof *job);
        return;
    }
    prefetch_bytes(job->details, sizeof *job->details);
    const char *const texts[] = {job->name, job->account, job->partition, job->comment,
                                 job->tres_fmt_req_str};
    for (size_t i = 0; i < MR_COUNT(texts); i++)
        __builtin_prefetch(texts[i]);
}

static void read_resources(const job_record_t *job, mr_slurm_job *slurm)
{
    uint64_t memory = job->details->pn_min_memory == NO_VAL64 ? 0 : job->details->pn_min_memory;
    slurm->requested_tres = job->tres_fmt_req_str;
    slurm->allocated_tres = job->tres_fmt_alloc_str;
    slurm->tres_per_job = job->tres_per_job;
    slurm->tres_per_node = job->tres_per_node;
    slurm->tres_per_task = job->tres_per_task;
    slurm->cpu_count = job->details->min_cpus;
    slurm->cpus_per_gpu = mr_count_gpus(job->cpus_per_tres);
    slurm->node_count = job->details->min_nodes;
    slurm->task_count = job->details->num_tasks == NO_VAL ? 0 : job->details->num_tasks;
    slurm->memory_per_node = memory & MEM_PER_CPU ? 0 : (int64_t)memory;
    slurm->memory_per_cpu = memory & MEM_PER_CPU ? (int64_t)(memory & ~MEM_PER_CPU) : 0;
}

/* The pending tasks of the array that was read last. Job hooks run one at a time. */
static mr_buffer task_list;

/* Lists tasks as squeue does. Slurm's own formatter can take a minute for a large array, so this
 * one skips the scan for a plain range, and cuts a long list with "...". */
static void list_tasks(bitstr_t *tasks, int64_t count)
{
    enum { LIST_BYTES_MAX = 4096, FEWEST_WITH_STEP = 6, SHORTEST_WITH_STEP = 11 };
    int64_t first = bit_ffs(tasks), last = bit_fls(tasks), task = first;
    if (first < 0)
        return;
    int64_t step = count > 1 ? MR_MAX((last - first) / (count - 1), 1) : 1;
    bool is_even = first + step * (count - 1) == last;
    while (is_even && step > 1 && (task += step) < last)
        is_even = bit_test(tasks, task);
    if (is_even &&
        (step == 1 || (count >= FEWEST_WITH_STEP && last - first >= SHORTEST_WITH_STEP))) {
        mr_put_task_range(&task_list, first, last);
        if (step > 1)
            mr_put_format(&task_list, ":%" PRId64, step);
        return;
    }
    for (task = first; task <= last && task_list.length < LIST_BYTES_MAX; task++) {
        int64_t start = task;
        while (task <= last && bit_test(tasks, task))
            task++;
        if (task > start)
            mr_put_task_range(&task_list, start, task - 1);
    }
    mr_put(&task_list, task <= last ? "..." : "");
}

static void read_array(const job_record_t *job, mr_slurm_job *slurm)
{
    const job_array_struct_t *array = job->array_recs;
    slurm->array_job_id = job->array_job_id;
    slurm->job.tasks = array ? MR_MAX(array->task_cnt, 1) : 1;
    if (job->array_task_id != NO_VAL) {
        slurm->array_task_id = job->array_task_id;
    } else if (array && array->task_id_bitmap && array->task_cnt) {
        task_list.length = 0;
        list_tasks(array->task_id_bitmap, array->task_cnt);
        if (array->max_run_tasks)
            mr_put_format(&task_list, "%%%u", array->max_run_tasks);
        slurm->array_tasks = mr_buffer_text(&task_list);
    }
}

/* Caches the name of the QOS last read, until the next update. Job hooks run one at a time. */
static struct {
    const slurmdb_qos_rec_t *record;
    uint32_t id;
    char name[256];
} last_qos;

/* A job's QOS list is sorted by priority, but qos_ptr is whichever the scheduler tried last. */
static const char *qos_of(const job_record_t *job, void *choices)
{
    if (choices || !job->qos_ptr || last_qos.record != job->qos_ptr || last_qos.id != job->qos_id) {
        assoc_mgr_lock_t locks = {.qos = READ_LOCK};
        assoc_mgr_lock(&locks);
        const slurmdb_qos_rec_t *qos = choices ? list_peek(choices) : job->qos_ptr;
        snprintf(last_qos.name, sizeof last_qos.name, "%s", qos ? mr_or_empty(qos->name) : "");
        assoc_mgr_unlock(&locks);
        last_qos.record = qos;
        last_qos.id = job->qos_id;
    }
    return last_qos.name;
}

void mr_slurmctld_read_job(void *record, mr_controller_job *view)
{
    const job_record_t *job = record;
    bool is_running = mr_slurmctld_phase(job) == MR_PHASE_RUNNING;
    mr_slurm_job *slurm = &view->slurm;
    mr_job *ours = &slurm->job;
    ours->state = is_running ? MR_RUNNING : MR_READY;
    ours->submit = job->details->submit_time;
    ours->eligible = job->details->accrue_time;
    slurm->begin = job->details->begin_time;
    ours->start = job->start_time;
    ours->deadline = job->deadline == NO_VAL ? 0 : job->deadline;
    ours->time_limit = mr_slurmctld_seconds(job->time_limit);
    ours->nice = mr_slurmctld_without_offset(job->details->nice);
    ours->restarts = job->restart_cnt;
    ours->name = job->name;
    ours->account = job->account;
    ours->reservation = job->resv_name;
    ours->comment = job->comment;
    ours->admin_comment = job->admin_comment;
    ours->partitions = is_running && job->part_ptr ? job->part_ptr->name : job->partition;
    void *choices = NULL;
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 11, 0)
    choices = is_running ? NULL : job->qos_list;
    slurm->qos_list = choices ? job->details->qos_req : NULL;
#endif
    ours->qos = qos_of(job, choices);
    slurm->job_id = job->job_id;
    slurm->het_job_id = job->het_job_id;
    slurm->het_job_offset = job->het_job_offset;
#ifdef IS_JOB_EXPEDITING
    slurm->is_expedited = IS_JOB_EXPEDITING(job);
#endif
    slurm->priority = job->priority;
    slurm->reason = REASON_TEXT(job->state_reason);
    slurm->dependency = job->details->dependency;
    slurm->constraints = job->details->features;
    slurm->licenses = job->licenses;
    slurm->wckey = job->wckey;
    slurm->preempt_type = slurm_conf.preempt_type;
    view->user_id = job->user_id;
    view->group_id = job->group_id;
    read_resources(job, slurm);
    read_array(job, slurm);
}

uint32_t mr_slurmctld_read_priority(const void *job)
{
    return ((const job_record_t *)job)->priority;
}

void mr_slurmctld_clear_job_cache(void)
{
    last_qos.record = NULL;
    mr_buffer_clear(&task_list);
}
