#include "sources/slurm/model/dependencies.h"

#include "formats/values/scan.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <stdlib.h>

typedef enum { BY_ID, BY_RAW_ID, BY_OWNER_AND_NAME } key_kind;

typedef struct {
    uint32_t first;
    uint32_t count;
} job_range;

/* The jobs are indexed in order as they are linked, so a dependency is always on an earlier one. */
typedef struct {
    mr_workload *workload;
    mr_symbols keys;
    job_range *ranges; /* By symbol. */
    size_t range_capacity;
    mr_dependency *found; /* Of the job that is being linked. */
    size_t found_count;
    size_t found_capacity;
    bool has_unknown;
} linker;

static const struct {
    const char *name;
    mr_dependency_kind kind;
} kinds[] = {{"after", MR_AFTER_START},
             {"afterany", MR_AFTER_ANY},
             {"afterok", MR_AFTER_OK},
             {"aftercorr", MR_AFTER_OK},
             {"afternotok", MR_AFTER_NOT_OK}};

static job_range look_up(const linker *l, key_kind kind, int64_t a, int64_t b)
{
    const int64_t key[] = {kind, a, b};
    uint32_t symbol = mr_symbols_find_bytes(&l->keys, key, sizeof key);
    return symbol < l->range_capacity ? l->ranges[symbol] : (job_range){0};
}

static int store(linker *l, key_kind kind, int64_t a, int64_t b, job_range range, mr_error *err)
{
    const int64_t key[] = {kind, a, b};
    uint32_t symbol = mr_symbols_add_bytes(&l->keys, key, sizeof key);
    if (symbol == MR_NONE || MR_RESERVE(l->ranges, l->range_capacity, (size_t)symbol + 1, err) < 0)
        return mr_fail_memory(err);
    l->ranges[symbol] = range;
    return 0;
}

/* The workload's strings are interned, so their addresses identify them. */
static int64_t identity_of(const char *string)
{
    return (int64_t)(intptr_t)string;
}

static int index_job(linker *l, uint32_t index, mr_error *err)
{
    const mr_sched_job *job = &l->workload->jobs[index];
    const mr_job_record *record = &l->workload->records[index];
    job_range own = {index, 1}, all = own;
    if (job->continues_array) {
        all = look_up(l, BY_ID, record->number, -1);
        all.count++;
    }
    if (store(l, BY_ID, record->number, record->task, own, err) < 0 ||
        store(l, BY_ID, record->number, -1, all, err) < 0 ||
        store(l, BY_RAW_ID, record->raw_id, 0, own, err) < 0)
        return -1;
    return store(l, BY_OWNER_AND_NAME, identity_of(job->job.user), identity_of(job->job.name), own,
                 err);
}

static int add(linker *l, mr_dependency_kind kind, job_range range, mr_time delay, mr_error *err)
{
    if (MR_RESERVE(l->found, l->found_capacity, l->found_count + 1, err) < 0)
        return -1;
    l->found[l->found_count++] = (mr_dependency){kind, range.first, range.count, delay};
    return 0;
}

/* Reads a list such as ":17_3+10:18_*(unfulfilled)". `task` is for a job that names none. */
static int read_targets(linker *l, const char *at, mr_dependency_kind kind, int64_t task,
                        mr_error *err)
{
    for (int64_t number; mr_scan_char(&at, ':') && mr_scan_digits(&at, &number);) {
        int64_t named = task, minutes = 0;
        if (mr_scan_char(&at, '_') && (mr_scan_char(&at, '*') || !mr_scan_digits(&at, &named)))
            named = task;
        if (mr_scan_char(&at, '+'))
            mr_scan_digits(&at, &minutes);
        job_range range = look_up(l, BY_ID, number, named);
        if (!range.count)
            range = look_up(l, named < 0 ? BY_RAW_ID : BY_ID, number, named < 0 ? 0 : -1);
        l->has_unknown |= !range.count;
        if (range.count && add(l, kind, range, 60 * MR_MIN(minutes, UINT32_MAX), err) < 0)
            return -1;
    }
    return 0;
}

static int read_item(linker *l, mr_item item, uint32_t index, mr_error *err)
{
    const mr_job *job = &l->workload->jobs[index].job;
    mr_item name = {item.start, MR_MIN(strcspn(item.start, ":("), item.length)};
    if (memmem(item.start, item.length, "(failed)", strlen("(failed)")))
        return add(l, MR_AFTER_NOT_OK, (job_range){0}, 0, err);
    if (mr_item_is(name, "singleton")) {
        job_range before =
            look_up(l, BY_OWNER_AND_NAME, identity_of(job->user), identity_of(job->name));
        return before.count ? add(l, MR_AFTER_ANY, before, 0, err) : 0;
    }
    int64_t task = mr_item_is(name, "aftercorr") ? l->workload->records[index].task : -1;
    for (size_t i = 0; i < MR_COUNT(kinds); i++) {
        if (mr_item_is(name, kinds[i].name))
            return read_targets(l, name.start + name.length, kinds[i].kind, task, err);
    }
    l->has_unknown = true;
    return 0;
}

static int link_job(linker *l, uint32_t index, mr_error *err)
{
    mr_sched_job *job = &l->workload->jobs[index];
    const mr_job_record *record = &l->workload->records[index];
    l->found_count = 0;
    l->has_unknown = false;
    for (mr_item item = {.start = record->dependency}; mr_next_item(&item, ",?");) {
        if (read_item(l, item, index, err) < 0)
            return -1;
    }
    if (l->has_unknown)
        job->begin = MR_MAX(job->begin, record->eligible);
    if (!l->found_count)
        return 0;
    size_t bytes = l->found_count * sizeof *l->found;
    void *kept = mr_arena_take(&l->workload->arena, bytes);
    if (!kept)
        return mr_fail_memory(err);
    job->dependencies = memcpy(kept, l->found, bytes);
    job->dependency_count = (uint32_t)l->found_count;
    job->needs_one_dependency = strchr(record->dependency, '?');
    return 0;
}

int mr_link_dependencies(mr_workload *workload, mr_error *err)
{
    uint32_t end = (uint32_t)workload->count;
    while (end && !*workload->records[end - 1].dependency)
        end--;
    linker l = {.workload = workload};
    int status = 0;
    for (uint32_t i = 0; i < end && status == 0; i++)
        status = link_job(&l, i, err) < 0 ? -1 : index_job(&l, i, err);
    mr_symbols_clear(&l.keys);
    free(l.ranges);
    free(l.found);
    return status;
}
