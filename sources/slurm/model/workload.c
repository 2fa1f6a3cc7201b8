#include "sources/slurm/model/workload.h"

#include "engine/jobs/fields.h"
#include "engine/multifactor/tres.h"
#include "formats/values/scan.h"
#include "sources/slurm/jobs/job.h"
#include "sources/slurm/model/dependencies.h"
#include "sources/slurm/model/model.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <inttypes.h>
#include <stdlib.h>

void mr_workload_clear(mr_workload *workload)
{
    free(workload->jobs);
    free(workload->records);
    free(workload->drafts);
    mr_symbols_clear(&workload->strings);
    mr_arena_clear(&workload->arena);
    *workload = (mr_workload){0};
}

mr_job_draft mr_job_draft_of(const mr_job *job)
{
    return (mr_job_draft){.job.job = *job,
                          .record = {.task = -1,
                                     .eligible = MR_UNSET,
                                     .start = MR_UNSET,
                                     .end = MR_UNSET,
                                     .last_start = MR_UNSET}};
}

static int keep(mr_workload *workload, const char **string, mr_error *err)
{
    return mr_symbols_keep(&workload->strings, string, err) == MR_NONE ? -1 : 0;
}

static int keep_extras(mr_workload *workload, mr_job *job, mr_error *err)
{
    mr_pair *copies = mr_arena_take(&workload->arena, job->extra_count * sizeof *copies);
    if (!copies)
        return mr_fail_memory(err);
    for (size_t i = 0; i < job->extra_count; i++) {
        copies[i] = job->extra[i];
        if (keep(workload, &copies[i].name, err) < 0 || keep(workload, &copies[i].value, err) < 0)
            return -1;
    }
    job->extra = copies;
    return 0;
}

int mr_workload_add(mr_workload *workload, mr_job_draft draft, mr_error *err)
{
    mr_job *job = &draft.job.job;
#define STRING_ADDRESS(constant, member, ...) &job->member,
    const char **strings[] = {&job->id, &draft.job.constraints, &draft.record.dependency,
                              &draft.record.hosts, MR_GIVEN_TEXTS(STRING_ADDRESS)};
    for (size_t i = 0; i < MR_COUNT(strings); i++) {
        if (keep(workload, strings[i], err) < 0)
            return -1;
    }
    if (keep_extras(workload, job, err) < 0 ||
        MR_RESERVE(workload->drafts, workload->draft_capacity, workload->draft_count + 1, err) < 0)
        return -1;
    workload->drafts[workload->draft_count++] = draft;
    return 0;
}

static int add_task(mr_workload *workload, mr_job_draft draft, int64_t task, mr_error *err)
{
    char id[48];
    snprintf(id, sizeof id, "%" PRId64 "_%" PRId64, draft.record.number, task);
    draft.job.job.id = id;
    draft.record.task = task;
    return mr_workload_add(workload, draft, err);
}

int mr_workload_add_tasks(mr_workload *workload, mr_job_draft draft, const char *tasks,
                          mr_error *err)
{
    int64_t first, last, step, throttle;
    size_t left = workload->most_tasks ? workload->most_tasks : SIZE_MAX;
    const char *percent = strchr(tasks, '%');
    if (percent && mr_scan_char(&percent, '%') && mr_scan_digits(&percent, &throttle))
        draft.job.throttle = (uint32_t)MR_MIN(throttle, MR_TASKS_MAX);
    for (const char *at = tasks; mr_scan_digits(&at, &first); mr_scan_char(&at, ',')) {
        if (!mr_scan_char(&at, '-') || !mr_scan_digits(&at, &last))
            last = first;
        if (!mr_scan_char(&at, ':') || !mr_scan_digits(&at, &step))
            step = 1;
        if (last >= MR_TASKS_MAX || step < 1 || step >= MR_TASKS_MAX)
            return mr_reject_value(err, tasks, "a list of tasks: expected one such as 1-9:2,12");
        for (int64_t task = first; task <= last && left; task += step, left--) {
            if (add_task(workload, draft, task, err) < 0)
                return -1;
        }
    }
    return 0;
}

int mr_workload_nodes(mr_workload *workload, const mr_sched_cluster *cluster, const char *hosts,
                      const mr_node_list **nodes, mr_error *err)
{
    mr_node_list read = {0};
    int status = mr_read_node_list(cluster, hosts, &read, NULL, err);
    size_t bytes = read.count * sizeof *read.items;
    mr_node_list *kept = mr_arena_take(&workload->arena, sizeof *kept + bytes);
    if (kept && read.count)
        *kept = (mr_node_list){memcpy(kept + 1, read.items, bytes), read.count, 0};
    *nodes = read.count ? kept : NULL;
    free(read.items);
    return kept ? status : mr_fail_memory(err);
}

int mr_workload_gpu_type(mr_workload *workload, const char *tres, mr_job_draft *draft,
                         mr_error *err)
{
    mr_item type = mr_find_gpu_type(tres);
    if (!type.length)
        return 0;
    uint32_t symbol = mr_symbols_add_bytes(&workload->strings, type.start, type.length);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    draft->job.gpu_type = mr_symbols_text(&workload->strings, symbol);
    return 0;
}

bool mr_must_spread(const mr_sched_cluster *cluster, const mr_job *job)
{
    MR_FOR_EACH_ITEM (name, job->partitions) {
        uint32_t index = mr_sched_index(&cluster->partition_names, name.start, name.length);
        const mr_node_list *nodes = index == MR_NONE ? NULL : &cluster->partitions[index].nodes;
        for (size_t i = 0; nodes && i < nodes->count; i++) {
            if (cluster->nodes[nodes->items[i]].resources.cpus * job->nodes >= job->cpus)
                return false;
        }
    }
    return true;
}

static int compare_drafts(const void *left, const void *right)
{
    const mr_job_draft *a = left, *b = right;
    if (!a->sorts_by_id && a->job.job.submit != b->job.job.submit)
        return a->job.job.submit < b->job.job.submit ? -1 : 1;
    if (a->record.number != b->record.number)
        return a->record.number < b->record.number ? -1 : 1;
    return (a->record.task > b->record.task) - (a->record.task < b->record.task);
}

int mr_workload_finish(mr_workload *workload, mr_error *err)
{
    size_t count = workload->draft_count;
    if (MR_RESIZE(workload->jobs, count + 1, err) < 0 ||
        MR_RESIZE(workload->records, count + 1, err) < 0)
        return -1;
    if (count)
        qsort(workload->drafts, count, sizeof *workload->drafts, compare_drafts);
    for (size_t i = 0; i < count; i++) {
        const mr_job_record *record = &workload->drafts[i].record;
        workload->jobs[i] = workload->drafts[i].job;
        workload->records[i] = *record;
        workload->jobs[i].continues_array =
            i && record->task >= 0 && record->number == workload->records[i - 1].number;
    }
    workload->count = count;
    free(workload->drafts);
    workload->drafts = NULL;
    workload->draft_count = workload->draft_capacity = 0;
    return mr_link_dependencies(workload, err);
}
