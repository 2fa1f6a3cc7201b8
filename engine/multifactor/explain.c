/* mr_explain and mr_forecast: a job's priority, broken down by factor. */
#include "engine/internal.h"

/* Returns the requested row, with its score up to date. On failure: MR_NONE. */
static uint32_t find_pending_row(mr_engine *engine, const char *id, const char *partition,
                                 mr_error *err)
{
    uint32_t slot = mr_engine_find(engine, id, err);
    if (slot == MR_NONE)
        return MR_NONE;
    if (!mr_is_pending(mr_jobs_state(&engine->jobs, slot))) {
        mr_set_error(err, MR_ESTATE, "job '%.80s' is running, so it has no place in the queue", id);
        return MR_NONE;
    }
    mr_engine_catch_up(engine);
    return mr_engine_find_row(engine, slot, partition, err);
}

/* A factor that fails keeps the points that the job has, as it would in a pass. */
static void rescore_site_parts(mr_engine *engine, uint32_t slot, mr_time when)
{
    mr_view view = mr_engine_view(engine, when);
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        mr_site_part *part = &engine->returned.explained.site_parts[i];
        mr_error *error = &engine->returned.site_errors[i];
        double score;
        part->error = error->text;
        if (mr_factor_try(factor, view, slot, &score, error) == 0) {
            part->error = NULL;
            part->score = score;
            part->points = mr_points(&factor->scale, score);
        }
    }
}

const mr_explanation *mr_explain(mr_engine *engine, const char *id, const char *partition,
                                 mr_error *err)
{
    uint32_t row = find_pending_row(engine, id, partition, err);
    if (row == MR_NONE)
        return NULL;
    uint32_t slot = engine->rows.job[row];
    mr_priority_inputs inputs = mr_engine_priority_inputs(engine);
    mr_fill_site_parts(&inputs, slot, &engine->returned.explained);
    return mr_explain_row(&inputs, row, mr_engine_scored_at(engine, slot),
                          &engine->returned.explained);
}

const mr_explanation *mr_forecast(mr_engine *engine, const char *id, const char *partition,
                                  mr_time when, mr_error *err)
{
    uint32_t row = find_pending_row(engine, id, partition, err);
    if (row == MR_NONE)
        return NULL;
    mr_priority_inputs inputs = mr_engine_priority_inputs(engine);
    mr_fill_site_parts(&inputs, engine->rows.job[row], &engine->returned.explained);
    rescore_site_parts(engine, engine->rows.job[row], when);
    return mr_explain_row(&inputs, row, when, &engine->returned.explained);
}
