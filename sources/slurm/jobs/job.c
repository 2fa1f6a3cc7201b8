#include "sources/slurm/jobs/job.h"

#include "engine/jobs/fields.h"
#include "engine/multifactor/tres.h"
#include "formats/job_file/states.h"
#include "formats/values/scan.h"
#include "util/comma_list.h"

#include <math.h>
#include <stdio.h>

static int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

int64_t mr_count_gpus(const char *list)
{
    int64_t sum = 0;
    MR_FOR_EACH_ITEM (item, list) {
        const char *name = item.start, *end = item.start + item.length;
        if (item.length > 4 && strncmp(name, "gres", 4) == 0)
            name += 5;
        const char *digits = end;
        while (digits > name && mr_is_digit(digits[-1]))
            digits--;
        int64_t count = 1;
        if (digits > name && digits < end && strchr(":=", digits[-1]))
            mr_scan_digits(&digits, &count);
        if (strncmp(name, "gpu", 3) == 0 && strchr(":=,", name[3]))
            sum += MR_MIN(count, UINT32_MAX);
    }
    return sum;
}

int64_t mr_count_node_gpus(const char *gres)
{
    int64_t sum = 0;
    MR_FOR_EACH_ITEM (item, gres) {
        /* The indices in brackets follow a count. An untyped GPU's type may be "(null)". */
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)item.length, item.start);
        char *bracket = strrchr(name, '(');
        if (bracket && bracket > name && bracket[-1] != ':')
            *bracket = '\0';
        sum += mr_count_gpus(name);
    }
    return sum;
}

mr_item mr_find_gpu_type(const char *list)
{
    mr_item found = {"", 0};
    MR_FOR_EACH_ITEM (item, list) {
        const char *name = item.start;
        if (item.length > 4 && strncmp(name, "gres", 4) == 0)
            name += 5;
        if (strncmp(name, "gpu:", 4) != 0)
            continue;
        mr_item type = {name + 4, strcspn(name + 4, ":=,")};
        char next = type.start[type.length];
        if (next != ':' && next != '=' && strspn(type.start, "0123456789") >= type.length)
            continue; /* It is a count, as in gres:gpu:2. */
        if (found.length)
            return (mr_item){"", 0};
        found = type;
    }
    return found;
}

/* Stores the resources that mr_job has fields for, and lists the rest in `others`. */
static int read_tres(mr_job *job, const char *list, mr_buffer *others, mr_error *err)
{
    int64_t *const fields[MR_TRES_OTHER + 1] = {[MR_TRES_CPU] = &job->cpus,
                                                [MR_TRES_MEMORY] = &job->memory,
                                                [MR_TRES_NODE] = &job->nodes,
                                                [MR_TRES_GPU] = &job->gpus};
    mr_tres item;
    int found;
    while ((found = mr_tres_next(&list, &item, err)) > 0) {
        if (fields[item.kind]) {
            *fields[item.kind] = (int64_t)ceil(fmin(item.value, 2.0 * MR_AMOUNT_MAX));
        } else {
            mr_put(others, others->length ? "," : "");
            mr_put_bytes(others, item.name, strcspn(item.name, ","));
        }
    }
    return found;
}

/* Supplies what the TRES list left out, since a site need not track GPUs or memory. */
static void add_untracked_resources(mr_job *job, const mr_slurm_job *slurm)
{
    if (!job->memory)
        job->memory = MR_MAX(saturating_product(slurm->memory_per_node, job->nodes),
                             saturating_product(slurm->memory_per_cpu, job->cpus));
    if (!job->gpus)
        job->gpus = mr_count_gpus(slurm->tres_per_job);
    if (!job->gpus)
        job->gpus = saturating_product(mr_count_gpus(slurm->tres_per_node), job->nodes);
    if (!job->gpus)
        job->gpus =
            saturating_product(mr_count_gpus(slurm->tres_per_task), MR_MAX(slurm->task_count, 1));
    if (!job->gpus)
        job->gpus = mr_count_gpus(job->tres);
}

/* Slurm leaves --cpus-per-gpu out of a request until the job starts, and its factors count the
 * smaller number. So that number is kept for them, and policies see the larger. */
static void add_cpus_of_gpus(mr_slurm_job *slurm, mr_buffer *others)
{
    mr_job *job = &slurm->job;
    int64_t cpus = MR_MIN(saturating_product(job->gpus, slurm->cpus_per_gpu), MR_AMOUNT_MAX);
    if (cpus <= job->cpus)
        return;
    mr_put(others, others->length ? "," : "");
    mr_put(others, MR_TRES_COUNTED_CPUS "=");
    mr_put_integer(others, job->cpus);
    job->tres = mr_buffer_text(others);
    job->placed_cpus = job->cpus;
    job->cpus = cpus;
}

/* A pending job has the resources that it requests, and a running job those that it was given. */
static int set_resources(mr_slurm_job *slurm, mr_buffer *others, mr_error *err)
{
    mr_job *job = &slurm->job;
    bool is_allocated = job->state == MR_RUNNING && *mr_or_empty(slurm->allocated_tres);
    const char *list = is_allocated ? slurm->allocated_tres : mr_or_empty(slurm->requested_tres);
    job->cpus = MR_MAX(slurm->cpu_count, 1);
    job->nodes = MR_MAX(slurm->node_count, 1);
    others->length = 0;
    if (read_tres(job, list, others, err) < 0)
        return mr_fail_at(err, is_allocated ? "tres_alloc_str" : "tres_req_str");
    job->tres = mr_buffer_text(others);
    add_untracked_resources(job, slurm);
    slurm->cpu_count = job->cpus;
    if (!is_allocated)
        add_cpus_of_gpus(slurm, others);
    return mr_buffer_flush(others, err);
}

static mr_state state_of(const mr_slurm_job *slurm)
{
    if (slurm->job.state != MR_READY)
        return slurm->job.state;
    if (slurm->priority == 0)
        return MR_HELD;
    /* The reason shows a dependency only once the scheduler has looked at the job. */
    if (strstr(mr_or_empty(slurm->dependency), "(unfulfilled)"))
        return MR_BLOCKED;
    /* The reason can still say "held" after a release, so a known priority overrules it. */
    mr_state by_reason = mr_state_for_reason(mr_or_empty(slurm->reason));
    return by_reason == MR_HELD && slurm->priority != MR_UNSET ? MR_READY : by_reason;
}

const char *mr_slurm_plugin_name(const char *setting)
{
    const char *type = mr_or_empty(setting), *slash = strchr(type, '/');
    const char *kind = slash ? slash + 1 : type;
    return *kind && !mr_same_word(kind, "none") ? kind : NULL;
}

static const char *format_id(mr_short_text *storage, int64_t id)
{
    *storage = id < 0 ? (mr_short_text){""} : mr_format_integer(id);
    return storage->text;
}

/* A site need not track typed GPUs, so the type may be only in the job's own options. */
static const char *gpu_type_of(const mr_slurm_job *slurm, mr_slurm_job_strings *strings)
{
    const char *const lists[] = {slurm->tres_per_job, slurm->tres_per_node, slurm->tres_per_task,
                                 slurm->requested_tres};
    for (size_t i = 0; i < MR_COUNT(lists); i++) {
        mr_item type =
            lists[i] && strstr(lists[i], "gpu:") ? mr_find_gpu_type(lists[i]) : (mr_item){"", 0};
        if (type.length) {
            snprintf(strings->gpu_type, sizeof strings->gpu_type, "%.*s", (int)type.length,
                     type.start);
            return strings->gpu_type;
        }
    }
    return NULL;
}

static void set_extras(mr_slurm_job *slurm, mr_slurm_job_strings *strings)
{
    bool is_array = slurm->array_job_id != 0, is_het = slurm->het_job_id != 0;
    bool has_begin_time = (slurm->job.state == MR_BLOCKED || slurm->job.state == MR_HELD) &&
                          slurm->begin > slurm->job.submit && slurm->begin != MR_NEVER;
    const mr_pair extras[] = {
        {"constraints", slurm->constraints},
        {"licenses", slurm->licenses},
        {"wckey", slurm->wckey},
        {"tres", slurm->requested_tres},
        {MR_EXTRA_REASON, slurm->reason},
        {"array_job_id", is_array ? format_id(&strings->array_job_id, slurm->array_job_id) : NULL},
        {"array_task_id",
         is_array ? format_id(&strings->array_task_id, slurm->array_task_id) : NULL},
        {"array_tasks", is_array ? slurm->array_tasks : NULL},
        {MR_EXTRA_BEGIN_TIME,
         has_begin_time ? format_id(&strings->begin_time, slurm->begin) : NULL},
        {MR_EXTRA_HET_ID, is_het ? format_id(&strings->het_job_id, slurm->het_job_id) : NULL},
        {MR_EXTRA_HET_OFFSET,
         is_het ? format_id(&strings->het_job_offset, slurm->het_job_offset) : NULL},
        {MR_EXTRA_EXPEDITED, slurm->is_expedited ? "yes" : NULL},
        {MR_EXTRA_GPU_TYPE, gpu_type_of(slurm, strings)},
        {MR_EXTRA_QOS_LIST, slurm->qos_list},
        {MR_EXTRA_PREEMPT, mr_slurm_plugin_name(slurm->preempt_type)},
    };
    _Static_assert(sizeof extras == sizeof strings->extras, "one pair for each extra");
    size_t count = 0;
    for (size_t i = 0; i < MR_COUNT(extras); i++) {
        if (extras[i].value)
            strings->extras[count++] = extras[i];
    }
    slurm->job.extra = strings->extras;
    slurm->job.extra_count = count;
}

int mr_slurm_job_convert(mr_slurm_job *slurm, mr_slurm_job_strings *strings, mr_error *err)
{
    mr_job *job = &slurm->job;
    job->id = format_id(&strings->id, slurm->job_id);
    job->state = state_of(slurm);
    job->eligible = job->eligible ? job->eligible : MR_NEVER;
    job->deadline = job->deadline ? job->deadline : MR_NEVER;
    if (job->state != MR_RUNNING) /* A pending job's start time is only an estimate. */
        job->start = 0;
    set_extras(slurm, strings);
    return set_resources(slurm, &strings->tres, err);
}

void mr_put_task_range(mr_buffer *list, int64_t first, int64_t last)
{
    mr_put(list, list->length ? "," : "");
    mr_put_integer(list, first);
    if (last > first) {
        mr_put_char(list, '-');
        mr_put_integer(list, last);
    }
}
