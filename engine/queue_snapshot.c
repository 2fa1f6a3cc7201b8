#include "engine/queue_snapshot.h"

#include "engine/internal.h"
#include "engine/jobs/copy_update.h"
#include "util/column.h"

#define COPY_ALL(to, from, count) memcpy(to, from, (count) * sizeof *(to))

/* ---- Allocating ----------------------------------------------------------------------------- */

/* Also copies each factor's error messages to `messages`. */
static int reserve_factors(mr_queue_snapshot *snapshot, const mr_engine *engine,
                           mr_symbols *messages, mr_error *err)
{
    uint32_t capacity = engine->jobs.capacity;
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *copy = &snapshot->factor_copies[i];
        if (MR_GROW(copy->points, capacity, err) < 0 ||
            MR_GROW(copy->failures, capacity, err) < 0 ||
            MR_GROW(copy->message, capacity, err) < 0 ||
            mr_symbols_copy_new(&messages[i], &engine->factors->items[i]->messages, err) < 0)
            return -1;
    }
    return 0;
}

static int reserve_rules(mr_queue_snapshot *snapshot, const mr_engine *engine, mr_error *err)
{
    size_t associations = mr_shares_end(engine->shares);
    if (MR_GROW(snapshot->tier, engine->partitions.known, err) < 0 ||
        MR_GROW(snapshot->assoc, associations, err) < 0)
        return -1;
    return MR_GROW(snapshot->fairshare, associations, err);
}

static int reserve_order(mr_queue_snapshot *snapshot, const mr_engine *engine, mr_error *err)
{
    uint32_t capacity = engine->jobs.capacity;
    if (engine->reported.end && (MR_GROW(snapshot->reported.priority, capacity, err) < 0 ||
                                 MR_GROW(snapshot->reported.rank, capacity, err) < 0))
        return -1;
    if ((engine->walker.is_listed && MR_GROW(snapshot->section, capacity, err) < 0) ||
        MR_GROW(snapshot->row_at, capacity, err) < 0 || MR_GROW(snapshot->flags, capacity, err) < 0)
        return -1;
    return MR_GROW(snapshot->scored_at, capacity, err);
}

/* ---- Copying, which cannot fail ------------------------------------------------------------- */

static void copy_factors(mr_queue_snapshot *snapshot, const mr_engine *engine, mr_symbols *messages)
{
    uint32_t end = engine->jobs.end;
    snapshot->factors.count = engine->factors->count;
    for (size_t i = 0; i < engine->factors->count; i++) {
        const mr_factor *factor = engine->factors->items[i];
        mr_factor *copy = snapshot->factors.items[i] = &snapshot->factor_copies[i];
        memcpy(copy->name, factor->name, sizeof copy->name);
        copy->scale = factor->scale;
        copy->shadow = factor->shadow;
        mr_symbols_move(&copy->messages, &messages[i]);
        COPY_ALL(copy->points, factor->points, end);
        COPY_ALL(copy->failures, factor->failures, end);
        if (factor->failing)
            COPY_ALL(copy->message, factor->message, end);
    }
}

static void copy_rules(mr_queue_snapshot *snapshot, const mr_engine *engine)
{
    mr_priority_inputs inputs = mr_engine_priority_inputs(engine);
    snapshot->settings = *inputs.settings;
    snapshot->settings.tres_weights = NULL;
    snapshot->has_queue_tree = engine->has_queue_tree;
    if (engine->partitions.known)
        COPY_ALL(snapshot->tier, inputs.tier, engine->partitions.known);
    COPY_ALL(snapshot->assoc, inputs.assoc, mr_shares_end(engine->shares));
    COPY_ALL(snapshot->fairshare, inputs.fairshare, mr_shares_end(engine->shares));
}

static void copy_reported(mr_reported *copy, const mr_reported *reported)
{
    copy->end = reported->end;
    if (!reported->end)
        return;
    COPY_ALL(copy->priority, reported->priority, reported->end);
    COPY_ALL(copy->rank, reported->rank, reported->end);
}

static void copy_scoring_times(mr_queue_snapshot *snapshot, const mr_engine *engine)
{
    snapshot->now = snapshot->earliest_scored_at = engine->last_pass;
    snapshot->submit_bound = mr_submit_order_bound(&engine->fifo);
    const uint8_t *flags = COPY_ALL(snapshot->flags, engine->flags, engine->jobs.end);
    for (uint32_t slot = 0; engine->has_scored_alone && slot < engine->jobs.end; slot++) {
        if (!(flags[slot] & MR_FLAG_SCORED_ALONE) ||
            !mr_is_pending(mr_jobs_state(&engine->jobs, slot)))
            continue;
        mr_time time = snapshot->scored_at[slot] = engine->notes[slot].scored_at;
        snapshot->earliest_scored_at = MR_MIN(snapshot->earliest_scored_at, time);
    }
}

static void number_sections(mr_queue_snapshot *snapshot, const mr_engine *engine)
{
    const uint32_t *priority = engine->rows.priority, *tier = engine->partitions.tier;
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    for (uint32_t position = 0, section = UINT32_MAX; position < snapshot->ready; position++) {
        uint32_t row = snapshot->row_at[position], before = snapshot->row_at[position - !!position];
        section -=
            priority[row] > priority[before] || tier[partition[row]] != tier[partition[before]];
        snapshot->section[position] = section;
    }
}

static void copy_order(mr_queue_snapshot *snapshot, mr_engine *engine)
{
    snapshot->count = mr_engine_list_rows(engine, snapshot->row_at, &snapshot->ready);
    snapshot->has_sections = engine->walker.is_listed;
    if (snapshot->has_sections)
        number_sections(snapshot, engine);
    copy_reported(&snapshot->reported, &engine->reported);
}

int mr_queue_snapshot_take_walk(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err)
{
    mr_copy_update update = {.jobs = &snapshot->jobs,
                             .rows = &snapshot->rows,
                             .long_ids = &snapshot->long_ids,
                             .source_jobs = &engine->jobs,
                             .source_rows = &engine->rows};
    mr_symbols messages[MR_FACTORS_MAX] = {0};
    bool failed =
        mr_change_log_reserve(&engine->changes, engine->jobs.capacity, err) < 0 ||
        reserve_order(snapshot, engine, err) < 0 || reserve_rules(snapshot, engine, err) < 0 ||
        reserve_factors(snapshot, engine, messages, err) < 0 ||
        mr_copy_update_prepare(&update, &engine->changes, snapshot->log_position, err) < 0;
    if (!failed) {
        copy_order(snapshot, engine);
        mr_copy_update_apply(&update);
        copy_factors(snapshot, engine, messages);
        copy_rules(snapshot, engine);
        copy_scoring_times(snapshot, engine);
        snapshot->counters = engine->counters;
        snapshot->log_position = mr_change_log_position(&engine->changes);
    }
    mr_copy_update_clear(&update);
    for (size_t i = 0; i < engine->factors->count; i++)
        mr_symbols_clear(&messages[i]);
    return failed ? -1 : 0;
}

int mr_queue_snapshot_take(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err)
{
    mr_walk(engine, NULL);
    return mr_queue_snapshot_take_walk(snapshot, engine, err);
}

void mr_queue_snapshot_clear(mr_queue_snapshot *snapshot)
{
    mr_jobs_clear(&snapshot->jobs);
    mr_rows_clear(&snapshot->rows);
    mr_arena_clear(&snapshot->long_ids);
    for (size_t i = 0; i < MR_FACTORS_MAX; i++)
        mr_factor_clear_results(&snapshot->factor_copies[i]);
    void *columns[] = {snapshot->row_at,       snapshot->flags,
                       snapshot->scored_at,    snapshot->tier,
                       snapshot->assoc,        snapshot->fairshare,
                       snapshot->section,      snapshot->reported.priority,
                       snapshot->reported.rank};
    for (size_t i = 0; i < MR_COUNT(columns); i++)
        mr_column_free(columns[i]);
}

/* ---- Reading -------------------------------------------------------------------------------- */

bool mr_queue_snapshot_has_jobs_of(const mr_queue_snapshot *snapshot, const mr_engine *engine)
{
    return snapshot->log_position &&
           snapshot->log_position == mr_change_log_position(&engine->changes);
}

mr_time mr_queue_snapshot_scored_at(const mr_queue_snapshot *snapshot, uint32_t slot)
{
    return snapshot->flags[slot] & MR_FLAG_SCORED_ALONE ? snapshot->scored_at[slot] : snapshot->now;
}

const mr_explanation *mr_queue_snapshot_explain(const mr_queue_snapshot *snapshot, uint32_t row,
                                                mr_explained *out)
{
    const mr_priority_inputs inputs = {&snapshot->jobs,     &snapshot->rows,    &snapshot->factors,
                                       &snapshot->settings, snapshot->tier,     snapshot->assoc,
                                       snapshot->fairshare, &snapshot->reported};
    uint32_t slot = snapshot->rows.job[row];
    mr_fill_site_parts(&inputs, slot, out);
    return mr_explain_row(&inputs, row, mr_queue_snapshot_scored_at(snapshot, slot), out);
}
