#include "engine/queue_snapshot.h"

#include "engine/internal.h"
#include "util/column.h"

/* A symbol table only grows between garbage collections, so only its new symbols are copied. */
static int add_new_symbols(mr_symbols *copy, const mr_symbols *symbols, mr_error *err)
{
    while (copy->count < symbols->count) {
        if (mr_symbols_add(copy, symbols->texts[copy->count]) == MR_NONE)
            return mr_fail_memory(err);
    }
    return 0;
}

static int copy_texts(mr_jobs *copy, const mr_jobs *jobs, mr_error *err)
{
    if (copy->extras_epoch != jobs->extras_epoch) {
        for (size_t i = MR_TEXT_EXTRA; i < MR_COUNT(copy->texts); i++)
            mr_symbols_clear(&copy->texts[i].table);
        mr_symbols_clear(&copy->extra_names);
        copy->extras_epoch = jobs->extras_epoch;
    }
    if (add_new_symbols(&copy->extra_names, &jobs->extra_names, err) < 0)
        return -1;
    for (uint32_t i = 0; i < mr_jobs_text_columns(jobs); i++) {
        mr_text_column *to = &copy->texts[i];
        const mr_text_column *from = &jobs->texts[i];
        if (to->epoch != from->epoch)
            mr_symbols_clear(&to->table);
        to->epoch = from->epoch;
        if (add_new_symbols(&to->table, &from->table, err) < 0 ||
            (from->symbols && MR_COPY(to->symbols, from->symbols, jobs->end, err) < 0))
            return -1;
    }
    return 0;
}

/* Long ids go into one block, which is why mr_ids_discard must never be called on the copy. */
static int copy_long_ids(mr_queue_snapshot *snapshot, mr_error *err)
{
    mr_id *ids = snapshot->jobs.ids.by_slot;
    size_t bytes = 0;
    for (uint32_t slot = 0; slot < snapshot->jobs.end; slot++)
        bytes += ids[slot].is_long ? strlen(mr_id_text(&ids[slot])) + 1 : 0;
    if (MR_GROW(snapshot->long_ids, bytes, err) < 0)
        return -1;
    char *next = snapshot->long_ids;
    for (uint32_t slot = 0; bytes && slot < snapshot->jobs.end; slot++) {
        if (!ids[slot].is_long)
            continue;
        size_t size = strlen(mr_id_text(&ids[slot])) + 1;
        memcpy(next, mr_id_text(&ids[slot]), size);
        memcpy(ids[slot].bytes, &next, sizeof next);
        next += size;
    }
    return 0;
}

static int copy_jobs(mr_queue_snapshot *snapshot, const mr_jobs *jobs, mr_error *err)
{
    mr_jobs *copy = &snapshot->jobs;
    copy->end = jobs->end;
    for (size_t i = 0; i < MR_COUNT(jobs->numbers); i++) {
        if (MR_COPY(copy->numbers[i], jobs->numbers[i], jobs->end, err) < 0)
            return -1;
    }
    copy->ids.seed = jobs->ids.seed;
    copy->ids.bucket_count = jobs->ids.bucket_count;
    if (copy_texts(copy, jobs, err) < 0 ||
        MR_COPY(copy->ids.buckets, jobs->ids.buckets, jobs->ids.bucket_count, err) < 0 ||
        MR_COPY(copy->ids.by_slot, jobs->ids.by_slot, jobs->end, err) < 0)
        return -1;
    return copy_long_ids(snapshot, err);
}

static int copy_rows(mr_rows *copy, const mr_rows *rows, uint32_t end, mr_error *err)
{
    copy->chained = rows->chained;
    for (size_t i = 0; i < MR_COUNT(rows->fixed); i++) {
        if (rows->fixed[i] && MR_COPY(copy->fixed[i], rows->fixed[i], end, err) < 0)
            return -1;
    }
    if (MR_COPY(copy->job, rows->job, end, err) < 0 ||
        MR_COPY(copy->next, rows->next, end, err) < 0 ||
        MR_COPY(copy->association, rows->association, end, err) < 0)
        return -1;
    return MR_COPY(copy->priority, rows->priority, end, err);
}

static int copy_factor(mr_factor *copy, const mr_factor *factor, uint32_t end, mr_error *err)
{
    memcpy(copy->name, factor->name, sizeof copy->name);
    copy->scale = factor->scale;
    copy->shadow = factor->shadow;
    mr_symbols_clear(&copy->messages);
    if (add_new_symbols(&copy->messages, &factor->messages, err) < 0 ||
        MR_COPY(copy->points, factor->points, end, err) < 0 ||
        MR_COPY(copy->failures, factor->failures, end, err) < 0)
        return -1;
    return factor->failing ? MR_COPY(copy->message, factor->message, end, err) : 0;
}

static int copy_rules(mr_queue_snapshot *snapshot, const mr_engine *engine, mr_error *err)
{
    mr_priority_inputs inputs = mr_engine_priority_inputs(engine);
    size_t associations = mr_shares_end(engine->shares);
    snapshot->settings = *inputs.settings;
    snapshot->settings.tres_weights = NULL;
    snapshot->factors.count = inputs.factors->count;
    for (size_t i = 0; i < snapshot->factors.count; i++) {
        snapshot->factors.items[i] = &snapshot->factor_copies[i];
        if (copy_factor(&snapshot->factor_copies[i], inputs.factors->items[i], engine->jobs.end,
                        err))
            return -1;
    }
    if (MR_COPY(snapshot->tier, inputs.tier, engine->partitions.known, err) < 0 ||
        MR_COPY(snapshot->assoc, inputs.assoc, associations, err) < 0)
        return -1;
    return MR_COPY(snapshot->fairshare, inputs.fairshare, associations, err);
}

static int copy_reported(mr_reported *copy, const mr_reported *reported, mr_error *err)
{
    copy->end = reported->end;
    if (!reported->end)
        return 0;
    if (MR_COPY(copy->priority, reported->priority, reported->end, err) < 0)
        return -1;
    return MR_COPY(copy->rank, reported->rank, reported->end, err);
}

static int number_sections(mr_queue_snapshot *snapshot, const mr_engine *engine, mr_error *err)
{
    snapshot->has_sections = engine->walker.is_listed;
    if (!snapshot->has_sections)
        return 0;
    if (MR_GROW(snapshot->section, engine->jobs.end, err) < 0)
        return -1;
    const uint32_t *priority = engine->rows.priority, *tier = engine->partitions.tier;
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    for (uint32_t position = 0, section = UINT32_MAX; position < snapshot->ready; position++) {
        uint32_t row = snapshot->row_at[position], before = snapshot->row_at[position - !!position];
        section -=
            priority[row] > priority[before] || tier[partition[row]] != tier[partition[before]];
        snapshot->section[position] = section;
    }
    return 0;
}

static int copy_order(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err)
{
    uint32_t end = engine->jobs.end;
    if (MR_GROW(snapshot->row_at, end, err) < 0 || MR_GROW(snapshot->position, end, err) < 0 ||
        MR_GROW(snapshot->scored_at, end, err) < 0)
        return -1;
    snapshot->count = mr_engine_list_rows(engine, snapshot->row_at, &snapshot->ready);
    memset(snapshot->position, 0xff, end * sizeof *snapshot->position);
    for (uint32_t position = 0; position < snapshot->count; position++)
        snapshot->position[snapshot->row_at[position]] = position;
    for (uint32_t slot = 0; slot < end; slot++)
        snapshot->scored_at[slot] = mr_engine_scored_at(engine, slot);
    if (copy_reported(&snapshot->reported, &engine->reported, err) < 0)
        return -1;
    return number_sections(snapshot, engine, err);
}

int mr_queue_snapshot_take(mr_queue_snapshot *snapshot, mr_engine *engine, mr_error *err)
{
    mr_engine_catch_up(engine);
    snapshot->counters = engine->counters;
    snapshot->now = engine->last_pass;
    snapshot->has_queue_tree = engine->has_queue_tree;
    if (copy_order(snapshot, engine, err) < 0 || copy_jobs(snapshot, &engine->jobs, err) < 0 ||
        copy_rows(&snapshot->rows, &engine->rows, engine->jobs.end, err) < 0)
        return -1;
    return copy_rules(snapshot, engine, err);
}

void mr_queue_snapshot_clear(mr_queue_snapshot *snapshot)
{
    mr_column_free(snapshot->jobs.ids.buckets);
    snapshot->jobs.ids = (mr_ids){.by_slot = snapshot->jobs.ids.by_slot};
    mr_jobs_clear(&snapshot->jobs);
    mr_rows_clear(&snapshot->rows);
    for (size_t i = 0; i < MR_FACTORS_MAX; i++)
        mr_factor_clear_results(&snapshot->factor_copies[i]);
    void *columns[] = {snapshot->row_at,       snapshot->position, snapshot->scored_at,
                       snapshot->tier,         snapshot->assoc,    snapshot->fairshare,
                       snapshot->long_ids,     snapshot->section,  snapshot->reported.priority,
                       snapshot->reported.rank};
    for (size_t i = 0; i < MR_COUNT(columns); i++)
        mr_column_free(columns[i]);
}

const mr_explanation *mr_queue_snapshot_explain(const mr_queue_snapshot *snapshot, uint32_t row,
                                                mr_explained *out)
{
    const mr_priority_inputs inputs = {&snapshot->jobs,     &snapshot->rows,    &snapshot->factors,
                                       &snapshot->settings, snapshot->tier,     snapshot->assoc,
                                       snapshot->fairshare, &snapshot->reported};
    uint32_t slot = snapshot->rows.job[row];
    mr_fill_site_parts(&inputs, slot, out);
    return mr_explain_row(&inputs, row, snapshot->scored_at[slot], out);
}
