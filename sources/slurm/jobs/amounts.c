#include "sources/slurm/jobs/amounts.h"

#include "engine/jobs/fields.h"
#include "engine/multifactor/tres.h"
#include "formats/values/scan.h"
#include "util/comma_list.h"

#include <math.h>

static int64_t times(int64_t a, int64_t b)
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

/* The amounts that a job has fields for go there, and the rest to `others`. */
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

/* What the TRES list left out: a site need not track GPUs, nor memory. */
static void fill_in(mr_job *job, const mr_slurm_request *request)
{
    if (!job->memory)
        job->memory = MR_MAX(times(request->memory_per_node, job->nodes),
                             times(request->memory_per_cpu, job->cpus));
    if (!job->gpus)
        job->gpus = mr_count_gpus(request->tres_per_job);
    if (!job->gpus)
        job->gpus = times(mr_count_gpus(request->tres_per_node), job->nodes);
    if (!job->gpus)
        job->gpus = times(mr_count_gpus(request->tres_per_task), MR_MAX(request->tasks, 1));
    if (!job->gpus)
        job->gpus = mr_count_gpus(job->tres);
}

int mr_read_slurm_amounts(mr_job *job, const mr_slurm_request *request, mr_buffer *others,
                          mr_error *err)
{
    job->cpus = MR_MAX(request->cpus, 1);
    job->nodes = MR_MAX(request->nodes, 1);
    if (read_tres(job, mr_or_empty(request->tres), others, err) < 0)
        return -1;
    job->tres = mr_buffer_text(others);
    fill_in(job, request);
    return mr_buffer_flush(others, err);
}
