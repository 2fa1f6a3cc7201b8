/* Takes a priority apart again, as data. */
#include "engine/priority.h"

#include <math.h>

/* The row asked for, scored; on failure MR_NONE. */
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

static void recall_site_parts(mr_engine *engine, uint32_t slot)
{
    mr_answers *answers = &engine->answers;
    for (size_t i = 0; i < engine->factors->count; i++) {
        const mr_factor *factor = engine->factors->items[i];
        answers->site_parts[i] = (mr_site_part){
            .name = factor->name,
            .score = NAN,
            .weight = factor->scale.weight,
            .points = factor->points[slot],
            .shadow = factor->shadow,
            .error = mr_factor_error(factor, slot),
        };
        answers->site_part_list[i] = &answers->site_parts[i];
    }
}

/* A factor that fails keeps the points that the job has, as it would in a pass. */
static void rescore_site_parts(mr_engine *engine, uint32_t slot, mr_time when)
{
    mr_view view = mr_engine_view(engine, when);
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        mr_site_part *part = &engine->answers.site_parts[i];
        mr_error *error = &engine->answers.site_errors[i];
        double score;
        part->error = error->text;
        if (mr_factor_try(factor, view, slot, &score, error) == 0) {
            part->error = NULL;
            part->score = score;
            part->points = mr_points(&factor->scale, score);
        }
    }
}

/* The site parts are filled in. */
static const mr_explanation *sum_up(mr_engine *engine, uint32_t row, mr_time now)
{
    mr_answers *answers = &engine->answers;
    const mr_jobs *jobs = &engine->jobs;
    uint32_t slot = engine->rows.job[row];
    int32_t points[MR_FACTORS_MAX];
    for (size_t i = 0; i < engine->factors->count; i++)
        points[i] = answers->site_parts[i].points;
    mr_jobs_load(jobs, slot, &answers->explained_job);

    mr_explanation *explanation = &answers->explanation;
    *explanation = (mr_explanation){
        .job = &answers->explained_job.job,
        .partition = mr_jobs_text(jobs, MR_TEXT_PARTITION, row),
        .tier = engine->partitions.tier[jobs->texts[MR_TEXT_PARTITION].symbols[row]],
        .now = now,
        .wait = (mr_time)mr_wait(jobs->numbers[MR_NUMBER_ACCRUES_FROM][slot], (double)now),
        .time_limit = jobs->numbers[MR_NUMBER_TIME_LIMIT][slot],
        .site = mr_site_total(engine, slot, points),
        .site_part_count = engine->factors->count,
        .site_parts = answers->site_part_list,
    };
    explanation->priority =
        mr_row_priority(engine, row, now, explanation->site, explanation->parts);
    return explanation;
}

const mr_explanation *mr_explain(mr_engine *engine, const char *id, const char *partition,
                                 mr_error *err)
{
    uint32_t row = find_pending_row(engine, id, partition, err);
    if (row == MR_NONE)
        return NULL;
    uint32_t slot = engine->rows.job[row];
    recall_site_parts(engine, slot);
    bool alone = engine->flags[slot] & MR_FLAG_SCORED_ALONE;
    return sum_up(engine, row, alone ? engine->notes[slot].scored_at : engine->last_pass);
}

const mr_explanation *mr_forecast(mr_engine *engine, const char *id, const char *partition,
                                  mr_time when, mr_error *err)
{
    uint32_t row = find_pending_row(engine, id, partition, err);
    if (row == MR_NONE)
        return NULL;
    recall_site_parts(engine, engine->rows.job[row]);
    rescore_site_parts(engine, engine->rows.job[row], when);
    return sum_up(engine, row, when);
}
