/* Makes one engine's jobs those of another, or changes nothing. The new and changed jobs are staged
 * beside the old ones first, and what follows cannot fail. */
#include "engine/host.h"
#include "engine/jobs/states.h"
#include "engine/order/take_index.h"
#include "util/array.h"

#include <stdlib.h>

typedef struct {
    mr_staged_job *items;
    size_t count;
    size_t capacity;
} staged_jobs;

/* An earlier sync may have left more names than a queue can have, and the model may add as many as
 * it can. */
static bool has_too_many_names(const mr_jobs *jobs)
{
    return jobs->extra_names.count - jobs->pinned_extras > MR_EXTRAS_MAX ||
           jobs->texts[MR_TEXT_PARTITION].table.count > MR_PARTITIONS_MAX ||
           jobs->texts[MR_TEXT_REQUESTED_PARTITIONS].table.count > MR_PARTITION_LISTS_MAX;
}

static int stage_changes(mr_engine *engine, mr_engine *model, staged_jobs *staged, mr_error *err)
{
    const mr_job *job;
    for (size_t cursor = 0; (job = mr_next_job(model, &cursor));) {
        const mr_job *known = mr_get_job(engine, job->id);
        if (known && mr_same_job(known, job))
            continue;
        if (MR_RESERVE(staged->items, staged->capacity, staged->count + 1, err) < 0 ||
            mr_engine_prepare(engine, job, known != NULL, &staged->items[staged->count], err) < 0)
            return -1;
        staged->count++;
    }
    return 0;
}

static bool is_in_model(const mr_engine *engine, const mr_engine *model, uint32_t slot)
{
    return mr_ids_find(&model->jobs.ids, mr_ids_text(&engine->jobs.ids, slot)) != MR_NONE;
}

/* Builds the take index of the jobs as they will be, which also checks their queues together. */
static mr_take_index *index_of_outcome(mr_engine *engine, const mr_engine *model,
                                       const staged_jobs *staged, const mr_dimensions *dimensions,
                                       mr_error *err)
{
    bool *included = NULL;
    if (MR_RESIZE(included, engine->jobs.end + 1, err) < 0)
        return NULL;
    for (uint32_t slot = 0; slot < engine->jobs.end; slot++)
        included[slot] = mr_jobs_state(&engine->jobs, slot) && is_in_model(engine, model, slot);
    for (const mr_staged_job *job = staged->items; job && job < staged->items + staged->count;
         job++) {
        included[job->slot] = true;
        if (job->replaced != MR_NONE)
            included[job->replaced] = false;
    }
    mr_take_index *index = mr_take_index_of_slots(engine, dimensions, included, err);
    free(included);
    return index;
}

static void commit(mr_engine *engine, const mr_engine *model, const staged_jobs *staged)
{
    for (uint32_t slot = 0; slot < engine->jobs.end; slot++) {
        if (mr_jobs_state(&engine->jobs, slot) && !is_in_model(engine, model, slot))
            mr_retire(engine, slot);
    }
    for (size_t i = 0; i < staged->count; i++)
        mr_engine_commit(engine, &staged->items[i]);
    if (engine->jobs.gc_due)
        mr_engine_collect_garbage(engine);
}

int mr_sync_jobs(mr_engine *engine, mr_engine *model, mr_time now, mr_error *err)
{
    mr_engine_set_time(engine, now);
    if (has_too_many_names(&engine->jobs) && mr_engine_drop_unused_names(engine, err) < 0)
        return -1;
    staged_jobs staged = {0};
    mr_take_index *old_index = engine->take_index, *new_index = NULL;
    engine->take_index = NULL; /* It can prepare for only one job at a time, so it is built anew. */
    engine->jobs.is_syncing = true;
    int result = stage_changes(engine, model, &staged, err);
    engine->jobs.is_syncing = false;
    if (result == 0 && old_index &&
        !(new_index = index_of_outcome(engine, model, &staged, &old_index->dimensions, err)))
        result = -1;
    if (result == 0)
        commit(engine, model, &staged);
    for (size_t i = 0; result < 0 && i < staged.count; i++)
        mr_engine_discard(engine, &staged.items[i]);
    free(staged.items);
    engine->take_index = old_index;
    if (new_index)
        mr_take_index_install(engine, new_index);
    return result;
}
