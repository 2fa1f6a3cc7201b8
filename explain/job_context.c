#include "explain/job_context.h"

#include "engine/host.h"
#include "explain/array_id.h"
#include "explain/filter.h"
#include "explain/overtake_time.h"
#include "formats/io/text.h"
#include "util/os/clock.h"

#include <stdlib.h>

static void insert_in_order(mr_job_positions *found, uint32_t position)
{
    size_t i = found->count++;
    for (; i > 0 && found->items[i - 1] > position; i--)
        found->items[i] = found->items[i - 1];
    found->items[i] = position;
}

static int fail_without_rows(const mr_job *job, const char *id, const char *partitions,
                             mr_error *err)
{
    if (job->state == MR_RUNNING)
        return mr_fail(err, MR_ESTATE,
                       "job '%s' is running: only a waiting job has a priority, but --history "
                       "says how it started",
                       mr_excerpt(id).text);
    return mr_fail(err, MR_ENOENT, "job '%s' is not in partition '%s': it asks for '%s'",
                   mr_excerpt(id).text, mr_excerpt(mr_or_empty(partitions)).text,
                   mr_excerpt(mr_or_empty(job->partitions)).text);
}

int mr_find_positions(const mr_queue_index *index, const char *id, const char *partitions,
                      mr_job_positions *found, mr_error *err)
{
    const mr_queue_snapshot *queue = index->queue;
    uint32_t slot = mr_find_job_or_task(&queue->jobs, id);
    if (slot == MR_NONE)
        return mr_fail(err, MR_ENOENT, "there is no job '%s' in the queue", mr_excerpt(id).text);
    found->count = 0;
    for (uint32_t row = slot; row != MR_NONE; row = queue->rows.next[row]) {
        uint32_t position = mr_position_of(index, row);
        if (position != MR_NONE &&
            mr_list_admits(partitions, mr_jobs_text(&queue->jobs, MR_TEXT_PARTITION, row)))
            insert_in_order(found, position);
    }
    if (found->count)
        return 0;
    mr_job_copy copy;
    mr_jobs_load(&queue->jobs, slot, &copy);
    return fail_without_rows(&copy.job, id, partitions, err);
}

static uint32_t partition_at(const mr_queue_snapshot *queue, uint32_t position)
{
    return mr_row_symbol(queue, MR_TEXT_PARTITION, queue->row_at[position]);
}

void mr_choose_compared_rows(const mr_queue_snapshot *queue, const mr_job_positions *job,
                             const mr_job_positions *versus, size_t chosen[2])
{
    for (chosen[0] = 0; chosen[0] < job->count; chosen[0]++) {
        for (chosen[1] = 0; chosen[1] < versus->count; chosen[1]++) {
            if (partition_at(queue, job->items[chosen[0]]) ==
                partition_at(queue, versus->items[chosen[1]]))
                return;
        }
    }
    chosen[0] = chosen[1] = 0;
}

static mr_standing standing_at(const mr_slurm_order *slurm, const mr_queue_snapshot *queue,
                               uint32_t position)
{
    mr_standing_inputs inputs = {&queue->jobs, &queue->rows, queue->tier};
    return mr_standing_of(slurm, &inputs, queue->row_at[position]);
}

static mr_order_rule rule_between(const mr_job_context *context, const mr_queue_snapshot *queue,
                                  uint32_t other, bool *other_leads)
{
    return mr_deciding_rule(context->slurm, standing_at(context->slurm, queue, other),
                            context->rules.standing, other_leads);
}

static void count_rule_effects(mr_job_context *context, const mr_queue_snapshot *queue,
                               uint32_t position)
{
    mr_rule_effects *effects = &context->rules;
    effects->standing = standing_at(context->slurm, queue, position);
    for (uint32_t other = 0; other < queue->ready; other++) {
        bool other_leads, is_ahead = other < position;
        mr_order_rule rule = rule_between(context, queue, other, &other_leads);
        uint32_t priority = mr_key_priority(queue, other);
        if (rule == MR_RULE_NONE)
            other_leads =
                priority == context->row.priority ? is_ahead : priority > context->row.priority;
        if (other_leads != is_ahead)
            effects->is_contradicted = true;
        else if (rule != MR_RULE_NONE)
            (is_ahead ? effects->ahead : effects->behind)[rule]++;
    }
}

/* The factors of a job that is ahead by one of Slurm's rules say nothing. */
static bool is_ahead_on_priority(const mr_job_context *context, const mr_queue_snapshot *queue,
                                 uint32_t other)
{
    bool other_leads;
    return !context->slurm || (rule_between(context, queue, other, &other_leads) == MR_RULE_NONE &&
                               mr_key_priority(queue, other) >= context->row.priority);
}

static const char *queue_of(const mr_queue_snapshot *queue, uint32_t row)
{
    return mr_jobs_text(&queue->jobs, MR_TEXT_QUEUE, mr_rows_job(&queue->rows, row));
}

static bool is_ahead_by_queue(const mr_job_context *context, const mr_queue_snapshot *queue,
                              uint32_t other)
{
    mr_queue_side ours, theirs;
    return context->tree &&
           mr_find_queue_sides(context->tree, context->queue, queue_of(queue, other), &ours,
                               &theirs) &&
           (ours.fence_length || theirs.fence_length || theirs.offset > ours.offset);
}

/* `context` is zeroed but for `slurm` and `tree`, and its explanation goes in `storage`. */
static void fill_context(const mr_queue_index *index, uint32_t position, mr_job_context *context,
                         mr_explained *storage)
{
    const mr_queue_snapshot *queue = index->queue;
    uint32_t row = queue->row_at[position];
    uint32_t partition = mr_row_symbol(queue, MR_TEXT_PARTITION, row);
    mr_positions ready = {.count = queue->ready};
    mr_positions in_partition = mr_ready_rows_of(index, partition);
    context->row = mr_row_at(index, position);
    context->queue = queue_of(queue, row);
    context->ready_rows = ready.count;
    context->partition_ready_rows = in_partition.count;
    context->reserved_rows = mr_partition_rows_of(index, partition)->reserved;
    if (context->slurm && position < queue->ready)
        count_rule_effects(context, queue, position);
    else
        context->higher_tier_rows =
            mr_count_at_least(queue, &ready, mr_key_tier, (uint64_t)context->row.tier + 1);
    size_t ahead = context->row.partition_rank ? context->row.partition_rank - 1 : 0;
    size_t stride = (ahead + MR_JOBS_AHEAD_MAX - 1) / MR_JOBS_AHEAD_MAX;
    size_t sampled = 0, by_queue = 0;
    for (size_t i = 0; i < ahead; i += stride, sampled++) {
        uint32_t other = queue->row_at[in_partition.items[i]];
        if (is_ahead_by_queue(context, queue, other))
            by_queue++;
        else if (is_ahead_on_priority(context, queue, in_partition.items[i]))
            mr_add_job_ahead(&context->ahead, mr_queue_snapshot_explain(queue, other, storage));
    }
    context->trails_by_queue = 2 * by_queue > sampled;
    context->why = mr_queue_snapshot_explain(queue, row, storage);
}

/* A pass keeps only points, so the policies are asked again for the scores behind them. If one
 * returns other points now, its score stays unknown. */
static void add_scores(mr_engine *engine, mr_explained *explained)
{
    const mr_explanation *why = &explained->why;
    const mr_explanation *fresh = mr_forecast(engine, why->job->id, why->partition, why->now, NULL);
    for (size_t i = 0; fresh && i < MR_MIN(fresh->site_part_count, why->site_part_count); i++) {
        mr_site_part *part = &explained->site_parts[i];
        if (!part->error && fresh->site_parts[i]->points == part->points)
            part->score = fresh->site_parts[i]->score;
    }
}

static void add_causes(mr_job_report *report, const mr_job_query *query, size_t count)
{
    for (size_t i = 0; query->forecast && i < count; i++) {
        const mr_job_start *start = mr_find_start(query->forecast, report->contexts[i].row.id);
        report->contexts[i].cause = start ? start->cause.code : MR_CAUSE_NONE;
        report->start = i ? report->start : start;
    }
    report->forecast = report->start ? query->forecast : NULL;
    report->audience = query->audience;
}

int mr_job_report_fill(mr_job_report *report, const mr_job_query *query, mr_error *err)
{
    size_t own = query->job.count, count = own + (query->versus.count > 0);
    *report = (mr_job_report){.settings = &query->index->queue->settings,
                              .contexts = calloc(count, sizeof *report->contexts),
                              .context_count = own,
                              .storage = calloc(count, sizeof(mr_explained))};
    mr_explained *storage = report->storage;
    if (!report->contexts || !storage)
        return mr_fail_memory(err);
    size_t chosen[2];
    mr_choose_compared_rows(query->index->queue, &query->job, &query->versus, chosen);
    report->compared = &report->contexts[chosen[0]];
    double deadline = mr_monotonic_seconds() + query->seconds;
    for (size_t i = 0; i < count; i++) {
        uint32_t position = i < own ? query->job.items[i] : query->versus.items[chosen[1]];
        if (query->index->queue->has_queue_tree)
            report->contexts[i].tree = mr_engine_rules(query->engine);
        else if (query->index->queue->has_sections)
            report->contexts[i].slurm = mr_engine_slurm_order(query->engine);
        fill_context(query->index, position, &report->contexts[i], &storage[i]);
        if (mr_monotonic_seconds() < deadline)
            add_scores(query->engine, &storage[i]);
        if (query->hide)
            query->hide(query->data, &storage[i]);
    }
    add_causes(report, query, count);
    if (count == own)
        return 0;
    return mr_compare_with(query->engine, report, &report->contexts[own],
                           mr_monotonic_seconds() + query->seconds, err);
}

void mr_job_report_clear(mr_job_report *report)
{
    free(report->contexts);
    free(report->storage);
}
