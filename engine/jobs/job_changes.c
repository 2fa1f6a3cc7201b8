#include "engine/jobs/job_changes.h"

#include "engine/internal.h"
#include "util/array.h"

#include <stdlib.h>

static int add_slot(mr_slot_list *list, uint32_t slot, mr_error *err)
{
    if (MR_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    list->items[list->count++] = slot;
    return 0;
}

int mr_job_changes_begin(mr_job_changes *changes, const mr_jobs *known, mr_error *err)
{
    size_t slots = (size_t)known->end + 1;
    changes->known_end = known->end;
    if (!(changes->is_listed = calloc(slots, sizeof *changes->is_listed)))
        return mr_fail_memory(err);
    if (!changes->follows)
        return 0;
    if (MR_RESIZE(changes->unchanged_slot, slots, err) < 0)
        return -1;
    memset(changes->unchanged_slot, 0xff, slots * sizeof *changes->unchanged_slot);
    return 0;
}

static uint32_t find_known(mr_job_changes *changes, const mr_jobs *known, const char *id)
{
    uint32_t slot = changes->next_known;
    if (slot >= changes->known_end || !mr_jobs_state(known, slot) ||
        strcmp(mr_ids_text(&known->ids, slot), id) != 0)
        slot = mr_ids_find(&known->ids, id);
    if (slot != MR_NONE)
        changes->next_known = slot + 1;
    return slot;
}

/* Marks the job as listed, and sets `slot` to its known slot or MR_NONE. Returns 1 if it is new or
 * has changed, 0 if not, and -1 on failure. */
static int look_up(mr_job_changes *changes, const mr_jobs *known, const mr_job *job, uint32_t *slot,
                   mr_error *err)
{
    if ((*slot = find_known(changes, known, mr_or_empty(job->id))) == MR_NONE)
        return 1;
    if (changes->is_listed[*slot])
        return mr_reject_repeated_id(job->id, err);
    changes->is_listed[*slot] = true;
    mr_job_copy copy;
    mr_jobs_load(known, *slot, &copy);
    return !mr_same_job(&copy.job, job);
}

static int add_changed(mr_job_changes *changes, uint32_t slot, uint32_t known_slot, mr_error *err)
{
    if (add_slot(&changes->replaced, known_slot, err) < 0)
        return -1;
    return add_slot(&changes->changed, slot, err);
}

int mr_job_changes_submit(mr_job_changes *changes, const mr_jobs *known, const mr_job *job,
                          mr_error *err)
{
    uint32_t known_slot;
    int differs = look_up(changes, known, job, &known_slot, err);
    if (differs <= 0)
        return differs;
    if (mr_submit(changes->jobs, job, 0, err) < 0)
        return -1;
    return add_changed(changes, mr_engine_find(changes->jobs, job->id, NULL), known_slot, err);
}

int mr_job_changes_compare(mr_job_changes *changes, const mr_jobs *known, uint32_t slot,
                           mr_error *err)
{
    if (!mr_jobs_state(&changes->jobs->jobs, slot))
        return 0;
    mr_job_copy copy;
    mr_jobs_load(&changes->jobs->jobs, slot, &copy);
    uint32_t known_slot;
    int differs = look_up(changes, known, &copy.job, &known_slot, err);
    if (differs)
        return differs < 0 ? -1 : add_changed(changes, slot, known_slot, err);
    if (changes->follows)
        changes->unchanged_slot[known_slot] = slot;
    return 0;
}

int mr_job_changes_end(mr_job_changes *changes, const mr_jobs *known, mr_error *err)
{
    for (uint32_t slot = 0; slot < changes->known_end; slot++) {
        if (!changes->is_listed[slot] && mr_jobs_state(known, slot) &&
            add_slot(&changes->departed, slot, err) < 0)
            return -1;
    }
    changes->is_compared = true;
    return 0;
}

static size_t count_union(const mr_symbols *known, const mr_symbols *more)
{
    size_t count = known->count;
    for (uint32_t symbol = 1; symbol <= more->count; symbol++)
        count += mr_symbols_find(known, mr_symbols_text(more, symbol)) == MR_NONE;
    return count;
}

bool mr_job_changes_may_pass_limits(const mr_job_changes *changes, const mr_jobs *known)
{
    const mr_jobs *more = &changes->jobs->jobs;
    const mr_text lists = MR_TEXT_REQUESTED_PARTITIONS, names = MR_TEXT_PARTITION;
    return count_union(&known->extra_names, &more->extra_names) > MR_EXTRAS_MAX ||
           count_union(&known->texts[names].table, &more->texts[names].table) > MR_PARTITIONS_MAX ||
           count_union(&known->texts[lists].table, &more->texts[lists].table) >
               MR_PARTITION_LISTS_MAX;
}

void mr_job_changes_clear(mr_job_changes *changes)
{
    mr_engine_free(changes->jobs);
    free(changes->changed.items);
    free(changes->replaced.items);
    free(changes->departed.items);
    free(changes->is_listed);
    free(changes->unchanged_slot);
    *changes = (mr_job_changes){0};
}
