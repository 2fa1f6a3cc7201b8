/* The only file that knows Slurm's structures, from 22.05 to 26.05. It is built against Slurm's
 * source, by `./dev plugin`. */
#include <config.h>
#include <src/common/slurm_xlator.h>

#include <src/common/assoc_mgr.h>
#include <src/common/job_resources.h>
#include <src/slurmctld/locks.h>
#include <src/slurmctld/slurmctld.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#include <src/common/job_state_reason.h>
#define REASON_TEXT job_state_reason_string
#else
#define REASON_TEXT job_reason_string
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/gres.h>
#define NODE_COUNT active_node_record_count
#else
#include <src/common/gres.h>
#define NODE_COUNT node_record_count
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define FINI_RESULT void
#define FINI_SUCCESS
#else
#define FINI_RESULT  int
#define FINI_SUCCESS SLURM_SUCCESS
#endif

#include "sources/slurm/plugin/catch_up_thread.h"
#include "sources/slurm/plugin/params.h"
#include "sources/slurm/plugin/plugin.h"
#include "util/hash.h"

#include <inttypes.h>
#include <stdlib.h>

MR_API const char plugin_name[] = "moonrank " MR_VERSION " site factor";
MR_API const char plugin_type[] = MR_PLUGIN_TYPE;
MR_API const uint32_t plugin_version = SLURM_VERSION_NUMBER;

MR_API int init(void);
MR_API FINI_RESULT fini(void);
MR_API void site_factor_p_reconfig(void);
MR_API void site_factor_p_set(job_record_t *job);
MR_API void site_factor_p_update(void);

/* ---- Jobs ----------------------------------------------------------------------------------- */

static mr_phase phase_of(const job_record_t *job)
{
    if (!job->details || IS_JOB_REVOKED(job))
        return MR_PHASE_ENDED;
    if (IS_JOB_PENDING(job))
        return MR_PHASE_PENDING;
    return IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job) ? MR_PHASE_RUNNING : MR_PHASE_ENDED;
}

static int64_t without_offset(uint32_t value)
{
    return MR_MIN(MR_MAX((int64_t)value - NICE_OFFSET, -MR_SITE_MAX), MR_SITE_MAX);
}

static uint32_t fingerprint_of(const job_record_t *job)
{
    /* A job is never both an array and heterogeneous. */
    uint64_t tasks = job->array_recs ? job->array_recs->task_cnt : job->het_job_id;
    uint64_t state = job->job_state ^ (uint64_t)job->state_reason << 32;
    uint64_t counts = tasks ^ (uint64_t)job->restart_cnt << 32 ^ (uint64_t)!job->priority << 48;
    uint64_t times = (uint64_t)job->details->accrue_time ^ (uint64_t)job->time_limit << 32;
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    return (uint32_t)mr_hash_mix(mr_hash_mix(mr_hash_mix(state, odd) ^ counts, odd) ^ times, odd);
}

static inline mr_job_summary summarize(job_record_t *job)
{
    mr_phase phase = phase_of(job);
    return (mr_job_summary){
        .job = job,
        .id = job->job_id,
        .array_id = job->array_job_id,
        .value = (int32_t)without_offset(job->site_factor),
        .fingerprint = phase == MR_PHASE_ENDED ? 0 : fingerprint_of(job),
        .phase = phase,
    };
}

/* A scan spends most of its time waiting for memory. So a job's record is prefetched when the list
 * yields it, its details LAG jobs later, and it is visited after another LAG jobs. */
enum { LAG = 8, IN_FLIGHT = 2 * LAG };

typedef struct {
    mr_visitor visit;
    void *data;
    job_record_t *jobs[IN_FLIGHT];
    size_t count;
} pipeline;

/* A NULL record only advances the jobs that are already in the pipeline. */
static int add_to_pipeline(void *record, void *data)
{
    job_record_t *job = record;
    pipeline *stages = data;
    if (job) {
        const void *const members[] = {&job->array_recs,  &job->details,      &job->job_id,
                                       &job->job_state,   &job->priority,     &job->restart_cnt,
                                       &job->site_factor, &job->state_reason, &job->time_limit,
                                       &job->het_job_id};
#pragma GCC unroll 10
        for (size_t i = 0; i < MR_COUNT(members); i++)
            __builtin_prefetch(members[i]);
    }
    const job_record_t *halfway = stages->jobs[(stages->count + LAG) % IN_FLIGHT];
    if (halfway && halfway->details)
        __builtin_prefetch(&halfway->details->accrue_time);
    job_record_t **oldest = &stages->jobs[stages->count++ % IN_FLIGHT];
    if (*oldest) {
        mr_job_summary summary = summarize(*oldest);
        stages->visit(stages->data, &summary);
    }
    *oldest = job;
    return 0;
}

static void each_job(mr_visitor visit, void *data)
{
    pipeline stages = {.visit = visit, .data = data};
    if (job_list)
        list_for_each(job_list, add_to_pipeline, &stages);
    for (size_t i = 0; i < IN_FLIGHT; i++)
        add_to_pipeline(NULL, &stages);
}

static void prefetch_bytes(const void *bytes, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 64)
        __builtin_prefetch((const char *)bytes + offset);
}

static void prefetch_job(const void *record, bool has_record)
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

static mr_time seconds_of(uint32_t minutes)
{
    return minutes == INFINITE ? MR_UNLIMITED
           : minutes == NO_VAL ? MR_UNSET
                               : minutes * (mr_time)60;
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

static void read_job(void *record, mr_controller_job *view)
{
    const job_record_t *job = record;
    bool is_running = phase_of(job) == MR_PHASE_RUNNING;
    mr_slurm_job *slurm = &view->slurm;
    mr_job *ours = &slurm->job;
    ours->state = is_running ? MR_RUNNING : MR_READY;
    ours->submit = job->details->submit_time;
    ours->eligible = job->details->accrue_time;
    slurm->begin = job->details->begin_time;
    ours->start = job->start_time;
    ours->deadline = job->deadline == NO_VAL ? 0 : job->deadline;
    ours->time_limit = seconds_of(job->time_limit);
    ours->nice = without_offset(job->details->nice);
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

static void write_job(void *job, int32_t value)
{
    ((job_record_t *)job)->site_factor = (uint32_t)((int64_t)NICE_OFFSET + value);
}

/* ---- The cluster ---------------------------------------------------------------------------- */

static int add_partition(void *record, void *cluster)
{
    const part_record_t *theirs = record;
    mr_partition ours = mr_partition_defaults();
    ours.name = theirs->name;
    ours.tier = theirs->priority_tier;
    ours.max_time = theirs->max_time == NO_VAL ? MR_UNLIMITED : seconds_of(theirs->max_time);
    return mr_cluster_add_partition(cluster, &(mr_slurm_partition){.rule = ours}, NULL);
}

/* Slurm works out its own fair-share factors only after the hook, so the usage is taken instead. */
static int add_association(void *record, void *cluster)
{
    const slurmdb_assoc_rec_t *theirs = record;
    const slurmdb_assoc_rec_t *parent = theirs->usage ? theirs->usage->parent_assoc_ptr : NULL;
    mr_association ours = mr_association_defaults();
    ours.account = theirs->acct;
    ours.user = theirs->user;
    ours.partition = theirs->partition;
    ours.parent = parent && !theirs->user ? parent->acct : NULL;
    ours.usage = theirs->usage ? (double)theirs->usage->usage_raw : 0;
    if (theirs->shares_raw == SLURMDB_FS_USE_PARENT)
        ours.shares = MR_PARENT_SHARES;
    else if (theirs->shares_raw < NO_VAL)
        ours.shares = theirs->shares_raw;
    return mr_cluster_add_association(
        cluster, &(mr_slurm_association){.rule = ours, .id = theirs->id}, NULL);
}

static bool read_cluster(mr_cluster *cluster)
{
    uint32_t flags = slurm_conf.priority_flags;
    mr_settings settings = mr_settings_defaults();
    settings.flags = flags & PRIORITY_FLAGS_ACCRUE_ALWAYS ? MR_ACCRUE_ALWAYS : 0;
    if (!(flags & PRIORITY_FLAGS_FAIR_TREE))
        settings.fairshare =
            flags & PRIORITY_FLAGS_DEPTH_OBLIVIOUS ? MR_DEPTH_OBLIVIOUS : MR_CLASSIC;
    settings.dampening = MR_MAX(slurm_conf.fs_dampening_factor, 1);
    settings.cluster_nodes = NODE_COUNT;
    settings.cluster_cpus = cluster_cpus == NO_VAL ? 0 : cluster_cpus;
    cluster->settings = settings;
    if (part_list && list_for_each(part_list, add_partition, cluster) < 0)
        return false;
    assoc_mgr_lock_t locks = {.assoc = READ_LOCK};
    assoc_mgr_lock(&locks);
    bool is_complete =
        !assoc_mgr_assoc_list || list_for_each(assoc_mgr_assoc_list, add_association, cluster) >= 0;
    assoc_mgr_unlock(&locks);
    return is_complete;
}

/* ---- Nodes and maintenance ------------------------------------------------------------------ */

typedef struct {
    mr_cluster_state *state;
    mr_node_use *use; /* By the index of the node. A node that does not exist is down. */
    const part_record_t *partition;
    uint32_t symbol; /* Of that partition. */
} node_reader;

/* The list of CPUs has an item for each of the job's nodes. */
static int add_used_cpus(void *record, void *data)
{
    const job_record_t *job = record;
    const job_resources_t *held = job->job_resrcs;
    if (!IS_JOB_RUNNING(job) || !held || !held->node_bitmap || !held->cpus)
        return 0;
    int64_t last = MR_MIN(bit_fls(held->node_bitmap), node_record_count - 1);
    uint32_t host = 0;
    for (int64_t i = bit_ffs(held->node_bitmap); i >= 0 && i <= last && host < held->nhosts; i++) {
        if (bit_test(held->node_bitmap, i))
            ((node_reader *)data)->use[i].used_cpus += held->cpus[host++];
    }
    return 0;
}

static mr_node_use use_of(const node_record_t *node)
{
    if (!node || !node->name || IS_NODE_FUTURE(node))
        return (mr_node_use){.is_down = true};
    char *used = node->gres_list ? gres_get_node_used(node->gres_list) : NULL;
    mr_node_use use = {.cpus = node->cpus_efctv,
                       .gpus = mr_count_node_gpus(node->gres ? node->gres : node->config_ptr->gres),
                       .used_gpus = mr_count_node_gpus(used),
                       .is_down = IS_NODE_DOWN(node) || IS_NODE_DRAIN(node) || IS_NODE_FAIL(node)};
    xfree(used);
    return use;
}

static int add_maintenance(void *record, void *data)
{
    const slurmctld_resv_t *reservation = record;
    const node_reader *reader = data;
    if (!(reservation->flags & RESERVE_FLAG_MAINT) || !reservation->node_bitmap ||
        !bit_overlap_any(reservation->node_bitmap, reader->partition->node_bitmap))
        return 0;
    mr_maintenance span = {reader->symbol, reservation->start_time, reservation->end_time};
    return mr_cluster_state_add_maintenance(reader->state, span, NULL);
}

static int count_partition(void *record, void *data)
{
    node_reader *reader = data;
    const part_record_t *partition = reader->partition = record;
    if (!partition->node_bitmap)
        return 0;
    reader->symbol = mr_cluster_state_add_partition(reader->state, partition->name, NULL);
    if (reader->symbol == MR_NONE)
        return -1;
    int64_t last = MR_MIN(bit_fls(partition->node_bitmap), node_record_count - 1);
    for (int64_t i = 0; i <= last; i++) {
        if (bit_test(partition->node_bitmap, i))
            mr_count_node_in_partition(&reader->state->partitions[reader->symbol], &reader->use[i]);
    }
    return resv_list && list_for_each(resv_list, add_maintenance, reader) < 0 ? -1 : 0;
}

static bool read_nodes(mr_cluster_state *state)
{
    node_reader reader = {state, .use = calloc((size_t)node_record_count + 1, sizeof *reader.use)};
    if (!reader.use)
        return false;
    for (int i = 0; i < node_record_count; i++) {
        reader.use[i] = use_of(node_record_table_ptr[i]);
        mr_count_node_in_cluster(state, &reader.use[i]);
    }
    if (job_list)
        list_for_each(job_list, add_used_cpus, &reader);
    bool is_complete = !part_list || list_for_each(part_list, count_partition, &reader) >= 0;
    free(reader.use);
    return is_complete;
}

/* ---- The hooks ------------------------------------------------------------------------------ */

static void log_info(void *data, const char *message)
{
    (void)data;
    log_var(LOG_LEVEL_INFO, MR_PLUGIN_TYPE ": %s", message);
}

static void log_error(void *data, const char *message)
{
    (void)data;
    error(MR_PLUGIN_TYPE ": %s", message);
}

static const mr_controller controller = {
    each_job,     prefetch_job, read_job,  write_job,
    read_cluster, log_info,     log_error, offsetof(job_record_t, site_factor),
    read_nodes};
static mr_plugin *plugin;

static bool update(void)
{
    last_qos.record = NULL;
    return plugin && mr_plugin_update(plugin, time(NULL));
}

static void hold_locks(bool wanted)
{
    slurmctld_lock_t locks = {
        .conf = READ_LOCK, .job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK};
    (wanted ? lock_slurmctld : unlock_slurmctld)(locks);
}

static mr_catch_up_thread catch_up = {
    .step = update, .hold_locks = hold_locks, .mutex = PTHREAD_MUTEX_INITIALIZER};

/* This hook always reports success, since a failure would stop the controller. */
int init(void)
{
    plugin = mr_plugin_start(&controller, slurm_conf.state_save_location,
                             slurm_conf.site_factor_params, time(NULL));
    return SLURM_SUCCESS;
}

FINI_RESULT fini(void)
{
    mr_catch_up_thread_cancel(&catch_up);
    if (plugin)
        mr_plugin_stop(plugin);
    plugin = NULL;
    mr_buffer_clear(&task_list);
    return FINI_SUCCESS;
}

/* From Slurm 23.11 the controller restarts instead of calling this hook. */
void site_factor_p_reconfig(void)
{
    if (plugin)
        mr_plugin_reconfigure(plugin, slurm_conf.site_factor_params, time(NULL));
}

void site_factor_p_set(job_record_t *job)
{
    mr_job_summary summary = summarize(job);
    if (plugin)
        mr_plugin_set(plugin, &summary, time(NULL));
}

void site_factor_p_update(void)
{
    mr_catch_up_thread_run(&catch_up);
}
