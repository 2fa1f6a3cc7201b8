/* Makes one engine's jobs those of another, or changes nothing. The new and changed jobs are staged
 * beside the old ones first, and what follows cannot fail. */
#include "engine/host.h"
#include "engine/jobs/job_changes.h"
#include "engine/jobs/states.h"
#include "engine/order/prefetch.h"
#include "engine/order/take_index.h"
#include "util/array.h"

#include <stdlib.h>

/* An earlier sync may have left more names than a queue can have, and the model may add as many as
 * it can. */
static bool has_too_many_names(const mr_jobs *jobs)
{
    return jobs->extra_names.count - jobs->pinned_extras > MR_EXTRAS_MAX ||
           jobs->texts[MR_TEXT_PARTITION].table.count > MR_PARTITIONS_MAX ||
           jobs->texts[MR_TEXT_REQUESTED_PARTITIONS].table.count > MR_PARTITION_LISTS_MAX;
}

static void discard(mr_engine *engine, mr_staged_job *staged, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mr_engine_discard(engine, &staged[i]);
}

/* The jobs that leave or change lie all over the queue. This prefetches for those that are listed a
 * little after the `i`th. */
static MR_ALWAYS_INLINE void prefetch_ahead(const mr_engine *engine, const mr_slot_list *known,
                                            size_t i)
{
    enum { FAR = 8, NEAR = 4 };
    if (i + FAR >= known->count)
        return;
    if (known->items[i + FAR] != MR_NONE)
        mr_prefetch_row_cells(engine, known->items[i + FAR]);
    uint32_t near = known->items[i + NEAR];
    if (near != MR_NONE && mr_is_pending(mr_jobs_state(&engine->jobs, near)))
        mr_prefetch_row_links(engine, near);
}

/* Stages the changed jobs, one for each of `staged`, or else none. */
static int stage(mr_engine *engine, const mr_job_changes *changes, mr_staged_job *staged,
                 mr_error *err)
{
    mr_job_copy copy;
    for (size_t i = 0; i < changes->changed.count; i++) {
        mr_jobs_load(&changes->jobs->jobs, changes->changed.items[i], &copy);
        prefetch_ahead(engine, &changes->replaced, i);
        bool is_known = changes->replaced.items[i] != MR_NONE;
        if (mr_engine_prepare(engine, &copy.job, is_known, &staged[i], err) < 0) {
            discard(engine, staged, i);
            return -1;
        }
    }
    return 0;
}

/* Builds the take index of the jobs as they will be, which also checks their queues together. */
static mr_take_index *index_of_outcome(mr_engine *engine, const mr_job_changes *changes,
                                       const mr_staged_job *staged, const mr_dimensions *dimensions,
                                       mr_error *err)
{
    bool *included = NULL;
    if (MR_RESIZE(included, engine->jobs.end + 1, err) < 0)
        return NULL;
    for (uint32_t slot = 0; slot < engine->jobs.end; slot++)
        included[slot] = mr_jobs_state(&engine->jobs, slot);
    for (size_t i = 0; i < changes->departed.count; i++)
        included[changes->departed.items[i]] = false;
    for (const mr_staged_job *job = staged; job < staged + changes->changed.count; job++) {
        included[job->slot] = true;
        if (job->replaced != MR_NONE)
            included[job->replaced] = false;
    }
    mr_take_index *index = mr_take_index_of_slots(engine, dimensions, included, err);
    free(included);
    return index;
}

static void follow(mr_engine *engine, const mr_job_changes *changes, const mr_staged_job *staged)
{
    mr_engine_follow_as(engine, changes->jobs);
    for (uint32_t slot = 0; slot < changes->known_end; slot++) {
        if (changes->unchanged_slot[slot] != MR_NONE)
            mr_engine_copy_reported(engine, slot, changes->jobs, changes->unchanged_slot[slot]);
    }
    for (size_t i = 0; i < changes->changed.count; i++)
        mr_engine_copy_reported(engine, staged[i].slot, changes->jobs, changes->changed.items[i]);
}

static void commit(mr_engine *engine, const mr_job_changes *changes, const mr_staged_job *staged)
{
    for (size_t i = 0; i < changes->departed.count; i++) {
        prefetch_ahead(engine, &changes->departed, i);
        mr_retire(engine, changes->departed.items[i]);
    }
    for (size_t i = 0; i < changes->changed.count; i++) {
        prefetch_ahead(engine, &changes->replaced, i);
        mr_engine_commit(engine, &staged[i]);
    }
    if (changes->follows)
        follow(engine, changes, staged);
    if (engine->jobs.gc_due)
        mr_engine_collect_garbage(engine);
}

/* The engine has no take index meanwhile. `index` is the old one, and becomes the new one. */
static int stage_and_commit(mr_engine *engine, const mr_job_changes *changes, mr_staged_job *staged,
                            mr_take_index **index, mr_error *err)
{
    engine->jobs.is_syncing = true;
    int result = stage(engine, changes, staged, err);
    engine->jobs.is_syncing = false;
    if (result < 0)
        return -1;
    if ((changes->follows && mr_engine_reserve_reported(engine, err) < 0) ||
        (*index &&
         !(*index = index_of_outcome(engine, changes, staged, &(*index)->dimensions, err)))) {
        discard(engine, staged, changes->changed.count);
        return -1;
    }
    commit(engine, changes, staged);
    return 0;
}

int mr_apply_job_changes(mr_engine *engine, const mr_job_changes *changes, mr_time now,
                         mr_error *err)
{
    mr_engine_set_time(engine, now);
    mr_staged_job *staged = NULL;
    if ((has_too_many_names(&engine->jobs) && mr_engine_drop_unused_names(engine, err) < 0) ||
        MR_RESIZE(staged, changes->changed.count + 1, err) < 0)
        return -1;
    /* A take index can prepare for only one job at a time, so it is built anew if any arrives. */
    mr_take_index *old_index = engine->take_index;
    mr_take_index *index = changes->changed.count ? old_index : NULL;
    if (index)
        engine->take_index = NULL;
    int result = stage_and_commit(engine, changes, staged, &index, err);
    engine->take_index = old_index;
    if (result == 0 && index)
        mr_take_index_install(engine, index);
    free(staged);
    return result;
}

int mr_sync_jobs(mr_engine *engine, mr_engine *model, mr_time now, mr_error *err)
{
    mr_job_changes changes = {.jobs = model};
    int result = mr_job_changes_begin(&changes, &engine->jobs, err);
    for (uint32_t slot = 0; result == 0 && slot < model->jobs.end; slot++)
        result = mr_job_changes_compare(&changes, &engine->jobs, slot, err);
    if (result == 0 && (result = mr_job_changes_end(&changes, &engine->jobs, err)) == 0)
        result = mr_apply_job_changes(engine, &changes, now, err);
    changes.jobs = NULL;
    mr_job_changes_clear(&changes);
    return result;
}
