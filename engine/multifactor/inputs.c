#include "engine/multifactor/priority.h"

#include <math.h>

void mr_recall_site_parts(const mr_priority_inputs *ledger, uint32_t slot, mr_explained *room)
{
    for (size_t i = 0; i < ledger->factors->count; i++) {
        const mr_factor *factor = ledger->factors->items[i];
        room->site_parts[i] = (mr_site_part){
            .name = factor->name,
            .score = NAN,
            .weight = factor->scale.weight,
            .points = factor->points[slot],
            .shadow = factor->shadow,
            .error = mr_factor_error(factor, slot),
        };
        room->site_part_list[i] = &room->site_parts[i];
    }
}

const mr_explanation *mr_sum_up(const mr_priority_inputs *ledger, uint32_t row, mr_time now,
                                mr_explained *room)
{
    const mr_jobs *jobs = ledger->jobs;
    uint32_t slot = ledger->rows->job[row];
    int32_t points[MR_FACTORS_MAX];
    for (size_t i = 0; i < ledger->factors->count; i++)
        points[i] = room->site_parts[i].points;
    mr_jobs_load(jobs, slot, &room->job);

    mr_explanation *why = &room->why;
    *why = (mr_explanation){
        .job = &room->job.job,
        .partition = mr_jobs_text(jobs, MR_TEXT_PARTITION, row),
        .tier = ledger->tier[jobs->texts[MR_TEXT_PARTITION].symbols[row]],
        .now = now,
        .wait = (mr_time)mr_wait(jobs->numbers[MR_NUMBER_ACCRUES_FROM][slot], (double)now),
        .time_limit = jobs->numbers[MR_NUMBER_TIME_LIMIT][slot],
        .site = mr_site_total(ledger, slot, points),
        .site_part_count = ledger->factors->count,
        .site_parts = room->site_part_list,
    };
    why->priority = mr_row_priority(ledger, row, now, why->site, why->parts);
    return why;
}
