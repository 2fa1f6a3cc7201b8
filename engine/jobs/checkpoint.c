/* Undoes a change to one job. Its copy is staged beforehand, so putting it back needs no memory. */
#include "engine/host.h"
#include "engine/jobs/states.h"
#include "engine/order/bypass_counts.h"

int mr_checkpoint_job(mr_engine *engine, const char *id, mr_error *err)
{
    uint32_t slot = mr_engine_find(engine, id, err);
    if (slot == MR_NONE)
        return -1;
    mr_job_copy copy;
    mr_staged_job *staged = &engine->checkpoint;
    mr_jobs_load(&engine->jobs, slot, &copy);
    if (mr_engine_prepare(engine, &copy.job, true, staged, err) < 0)
        return -1;
    engine->flags[staged->slot] |= engine->flags[slot] & MR_FLAG_WAS_BLOCKED;
    engine->notes[staged->slot] = engine->notes[slot];
    engine->jobs.checkpoint_end = staged->slot + 1;
    return 0;
}

void mr_roll_back_job(mr_engine *engine)
{
    mr_staged_job *staged = &engine->checkpoint;
    uint32_t changed = mr_ids_find_prepared(&engine->jobs.ids, &staged->id);
    if (engine->bypass_counts && changed != MR_NONE && staged->state != MR_RUNNING &&
        mr_jobs_state(&engine->jobs, changed) == MR_RUNNING)
        mr_bypass_counts_undo_start_of(engine, changed);
    if (changed != MR_NONE)
        mr_retire(engine, changed);
    staged->replaced = MR_NONE;
    mr_engine_commit(engine, staged);
    engine->jobs.checkpoint_end = 0;
}

void mr_release_checkpoint(mr_engine *engine)
{
    mr_engine_discard(engine, &engine->checkpoint);
    engine->jobs.checkpoint_end = 0;
}
