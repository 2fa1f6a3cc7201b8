#include "engine/multifactor/priority.h"

#include <math.h>

void mr_fill_site_parts(const mr_priority_inputs *inputs, uint32_t slot, mr_explained *out)
{
    for (size_t i = 0; i < inputs->factors->count; i++) {
        const mr_factor *factor = inputs->factors->items[i];
        out->site_parts[i] = (mr_site_part){
            .name = factor->name,
            .score = NAN,
            .weight = factor->scale.weight,
            .points = factor->points[slot],
            .shadow = factor->shadow,
            .error = mr_factor_error(factor, slot),
        };
        out->site_part_list[i] = &out->site_parts[i];
    }
}

const mr_explanation *mr_explain_row(const mr_priority_inputs *inputs, uint32_t row, mr_time now,
                                     mr_explained *out)
{
    const mr_jobs *jobs = inputs->jobs;
    uint32_t slot = inputs->rows->job[row];
    int32_t points[MR_FACTORS_MAX];
    for (size_t i = 0; i < inputs->factors->count; i++)
        points[i] = out->site_parts[i].points;
    mr_jobs_load(jobs, slot, &out->job);

    mr_explanation *why = &out->why;
    *why = (mr_explanation){
        .job = &out->job.job,
        .partition = mr_jobs_text(jobs, MR_TEXT_PARTITION, row),
        .tier = inputs->tier[jobs->texts[MR_TEXT_PARTITION].symbols[row]],
        .now = now,
        .wait = (mr_time)mr_wait(jobs->numbers[MR_NUMBER_ACCRUES_FROM][slot], (double)now),
        .time_limit = jobs->numbers[MR_NUMBER_TIME_LIMIT][slot],
        .site = mr_site_total(inputs, slot, points),
        .site_part_count = inputs->factors->count,
        .site_parts = out->site_part_list,
    };
    if (row < inputs->reported->end) {
        why->has_scheduler = true;
        why->scheduler_priority = inputs->reported->priority[row];
        why->scheduler_rank = inputs->reported->rank[row];
    }
    why->priority = mr_row_priority(inputs, row, now, why->site, why->parts);
    return why;
}
