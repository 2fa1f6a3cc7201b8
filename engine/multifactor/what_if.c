#include "engine/host.h"

#include "engine/internal.h"

static double rank_among_peers(const mr_engine *engine, const mr_peers *peers, const char *id)
{
    uint32_t slot = id ? mr_ids_find(&engine->jobs.ids, id) : MR_NONE;
    bool is_ranked = slot != MR_NONE && mr_jobs_state(&engine->jobs, slot) == MR_READY;
    return is_ranked ? peers->columns.rank[slot] : 1;
}

static int64_t given_count(const void *count, const mr_jobs *jobs, uint32_t slot)
{
    (void)jobs, (void)slot;
    return *(const int64_t *)count;
}

int mr_try_job(mr_engine *engine, size_t index, const mr_job *job, mr_time now, int32_t *points,
               mr_error *err)
{
    mr_rule_indices indices;
    mr_engine_catch_up(engine);
    uint32_t slot = mr_engine_stage(engine, job, &indices, err);
    if (slot == MR_NONE)
        return -1;
    mr_factor *factor = engine->factors->items[index];
    uint32_t *state = &engine->jobs.texts[MR_TEXT_STATE].symbols[slot];
    *state = MR_READY;
    mr_engine_set_accrual(engine, slot, MR_READY);
    if (factor->peers.field_count)
        factor->peers.columns.rank[slot] = rank_among_peers(engine, &factor->peers, job->id);
    int64_t bypassed = mr_times_bypassed(engine, job->id);
    mr_view view = mr_engine_view(engine, now);
    view.times_bypassed = given_count;
    view.bypass_host = &bypassed;
    double score;
    int result = mr_factor_try(factor, view, slot, &score, err);
    *points = result == 0 ? mr_points(&factor->scale, score) : 0;
    *state = 0;
    mr_rows_release(&engine->rows, &engine->jobs, slot);
    return result;
}
