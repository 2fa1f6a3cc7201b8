#include "engine/jobs/copy_update.h"

#include "util/column.h"

/* The long ids of jobs that have left stay in the arena until the next full copy. */
enum { LONG_ID_BYTES_PER_SLOT_MAX = 128 };

static bool have_extras_moved(const mr_copy_update *update)
{
    return update->jobs->extras_epoch != update->source_jobs->extras_epoch;
}

/* A symbol table only grows, until a garbage collection renumbers it. */
static bool is_renumbered(const mr_copy_update *update, uint32_t column)
{
    return (column >= MR_TEXT_EXTRA && have_extras_moved(update)) ||
           update->jobs->texts[column].epoch != update->source_jobs->texts[column].epoch;
}

/* ---- Preparing ------------------------------------------------------------------------------ */

static void select_rows(mr_copy_update *update, const mr_change_log *log, uint64_t position)
{
    const mr_jobs *jobs = update->jobs;
    if (jobs->ids.bucket_count == update->source_jobs->ids.bucket_count &&
        update->long_ids->total <= (size_t)jobs->end * LONG_ID_BYTES_PER_SLOT_MAX &&
        (update->changed = mr_change_log_since(log, position, &update->changed_count)))
        update->kept = jobs->end;
    if (!update->kept)
        update->changed_count = 0;
}

static int grow(mr_copy_update *update, mr_error *err)
{
    mr_jobs *jobs = update->jobs;
    const mr_jobs *source = update->source_jobs;
    if (jobs->capacity == source->capacity)
        return 0;
    if (mr_jobs_grow_fields(jobs, source->capacity, err) < 0 ||
        mr_rows_grow(update->rows, source->capacity, err) < 0 ||
        MR_GROW(jobs->ids.by_slot, source->capacity, err) < 0)
        return -1;
    jobs->capacity = source->capacity;
    return 0;
}

static int prepare_texts(mr_copy_update *update, mr_error *err)
{
    mr_jobs *jobs = update->jobs;
    const mr_jobs *source = update->source_jobs;
    for (uint32_t column = 0; column < mr_jobs_text_columns(source); column++) {
        mr_text_column *to = &jobs->texts[column];
        const mr_text_column *from = &source->texts[column];
        if (column == MR_TEXT_ID || from->symbols == source->zeros)
            continue;
        mr_symbols *table =
            is_renumbered(update, column) ? &update->new_tables[column] : &to->table;
        if ((to->symbols == jobs->zeros && mr_jobs_use_symbols(jobs, column, err) < 0) ||
            MR_GROW_ZEROED(to->symbols, jobs->capacity, err) < 0 ||
            mr_symbols_copy_new(table, &from->table, err) < 0)
            return -1;
    }
    return mr_symbols_copy_new(have_extras_moved(update) ? &update->new_extra_names
                                                         : &jobs->extra_names,
                               &source->extra_names, err);
}

static size_t long_id_size(const mr_id *id)
{
    return id->is_long ? strlen(mr_id_text(id)) + 1 : 0;
}

static int prepare_ids(mr_copy_update *update, mr_error *err)
{
    const mr_ids *source = &update->source_jobs->ids;
    if (MR_GROW(update->jobs->ids.buckets, source->bucket_count, err) < 0)
        return -1;
    if (!source->has_long)
        return 0;
    size_t bytes = 0;
    for (uint32_t slot = 0; !update->kept && slot < update->source_jobs->end; slot++)
        bytes += long_id_size(&source->by_slot[slot]);
    for (uint32_t i = 0; i < update->changed_count; i++)
        bytes += long_id_size(&source->by_slot[update->changed[i]]);
    update->next_long_id =
        mr_arena_take(update->kept ? update->long_ids : &update->new_long_ids, bytes);
    return update->next_long_id ? 0 : mr_fail_memory(err);
}

int mr_copy_update_prepare(mr_copy_update *update, const mr_change_log *log, uint64_t position,
                           mr_error *err)
{
    select_rows(update, log, position);
    return grow(update, err) < 0 || prepare_texts(update, err) < 0 ? -1 : prepare_ids(update, err);
}

/* ---- Applying ------------------------------------------------------------------------------- */

static MR_ALWAYS_INLINE void copy_cells(const mr_copy_update *update, char *to, const char *from,
                                        size_t size)
{
    size_t kept = update->kept;
    memcpy(to + kept * size, from + kept * size, (update->source_jobs->end - kept) * size);
    const uint32_t *changed = update->changed;
    for (uint32_t i = 0, count = update->changed_count; i < count; i++)
        memcpy(to + changed[i] * size, from + changed[i] * size, size);
}

#define COPY_CELLS(update, to, from)                                                               \
    copy_cells(update, (char *)(to), (const char *)(from), sizeof *(to))

static void copy_numbers(const mr_copy_update *update)
{
    mr_jobs *jobs = update->jobs;
    const mr_jobs *source = update->source_jobs;
    for (mr_number column = 0; column < MR_STORED_NUMBER_COUNT; column++) {
        if (!(source->used_numbers >> column & 1))
            continue;
        if (!(jobs->used_numbers >> column & 1))
            mr_jobs_use_numbers(jobs, column);
        COPY_CELLS(update, jobs->own_numbers[column], source->numbers[column]);
    }
}

static void copy_rows(const mr_copy_update *update)
{
    mr_rows *rows = update->rows;
    const mr_rows *source = update->source_rows;
    rows->chained = source->chained;
    for (size_t i = 0; i < MR_COUNT(rows->fixed); i++) {
        if (rows->fixed[i])
            COPY_CELLS(update, rows->fixed[i], source->fixed[i]);
    }
    COPY_CELLS(update, rows->job, source->job);
    COPY_CELLS(update, rows->next, source->next);
    COPY_CELLS(update, rows->association, source->association);
    memcpy(rows->priority, source->priority, update->source_jobs->end * sizeof *rows->priority);
}

static void drop_extra_columns(mr_jobs *jobs, uint32_t first)
{
    for (mr_text_column *column = &jobs->texts[first]; column < jobs->texts + MR_COUNT(jobs->texts);
         column++) {
        mr_column_free(column->symbols);
        mr_symbols_clear(&column->table);
        *column = (mr_text_column){0};
    }
}

static void copy_texts(mr_copy_update *update)
{
    mr_jobs *jobs = update->jobs;
    const mr_jobs *source = update->source_jobs;
    for (uint32_t column = 0; column < mr_jobs_text_columns(source); column++) {
        mr_text_column *to = &jobs->texts[column];
        const mr_text_column *from = &source->texts[column];
        if (column == MR_TEXT_ID || column == MR_TEXT_STATE || from->symbols == source->zeros)
            continue;
        if (is_renumbered(update, column)) {
            mr_symbols_move(&to->table, &update->new_tables[column]);
            memcpy(to->symbols, from->symbols, source->end * sizeof *to->symbols);
            to->epoch = from->epoch;
        } else {
            COPY_CELLS(update, to->symbols, from->symbols);
        }
    }
    if (have_extras_moved(update)) {
        mr_symbols_move(&jobs->extra_names, &update->new_extra_names);
        drop_extra_columns(jobs, mr_jobs_text_columns(source));
        jobs->extras_epoch = source->extras_epoch;
    }
}

static void copy_long_id(mr_copy_update *update, mr_id *id)
{
    size_t size = long_id_size(id);
    if (!size)
        return;
    memcpy(update->next_long_id, mr_id_text(id), size);
    memcpy(id->bytes, &update->next_long_id, sizeof update->next_long_id);
    update->next_long_id += size;
}

static void copy_all_ids_and_states(mr_copy_update *update)
{
    const mr_jobs *source = update->source_jobs;
    mr_ids *ids = &update->jobs->ids;
    COPY_CELLS(update, update->jobs->texts[MR_TEXT_STATE].symbols,
               source->texts[MR_TEXT_STATE].symbols);
    COPY_CELLS(update, ids->by_slot, source->ids.by_slot);
    ids->seed = source->ids.seed;
    ids->bucket_count = source->ids.bucket_count;
    memcpy(ids->buckets, source->ids.buckets, ids->bucket_count * sizeof *ids->buckets);
    for (uint32_t slot = 0; source->ids.has_long && slot < source->end; slot++)
        copy_long_id(update, &ids->by_slot[slot]);
    mr_arena_clear(update->long_ids);
    *update->long_ids = update->new_long_ids;
    update->new_long_ids = (mr_arena){0};
}

/* Prefetches the id of a row some way after `slot`, and the bucket of one that is half as far. */
static MR_ALWAYS_INLINE void prefetch_ids(const mr_ids *copy, const mr_ids *ids,
                                          const uint32_t *slot, const uint32_t *end)
{
    enum { AHEAD = 16 };
    if (end - slot <= AHEAD)
        return;
    __builtin_prefetch(&ids->by_slot[slot[AHEAD]].hash);
    mr_ids_prefetch(copy, ids->by_slot[slot[AHEAD / 2]].hash);
}

/* A job may have moved to another slot, so all old ids leave the table before any new one enters.
 * The copy's state tells whether a slot that is listed twice has had its turn. */
static void copy_changed_ids_and_states(mr_copy_update *update)
{
    const mr_jobs *source = update->source_jobs;
    mr_ids *ids = &update->jobs->ids;
    uint32_t *states = update->jobs->texts[MR_TEXT_STATE].symbols;
    const uint32_t *end = update->changed + update->changed_count;
    memset(ids->by_slot + update->kept, 0, (source->end - update->kept) * sizeof *ids->by_slot);
    for (const uint32_t *slot = update->changed; slot < end; slot++) {
        prefetch_ids(ids, ids, slot, end);
        if (states[*slot])
            mr_ids_unlink(ids, *slot);
        states[*slot] = 0;
        ids->by_slot[*slot] = (mr_id){0};
    }
    for (const uint32_t *slot = update->changed; slot < end; slot++) {
        prefetch_ids(ids, &source->ids, slot, end);
        if (states[*slot] || !(states[*slot] = mr_jobs_state(source, *slot)))
            continue;
        mr_id id = source->ids.by_slot[*slot];
        copy_long_id(update, &id);
        mr_ids_add(ids, *slot, &id);
    }
}

void mr_copy_update_apply(mr_copy_update *update)
{
    copy_numbers(update);
    copy_rows(update);
    copy_texts(update);
    if (update->kept)
        copy_changed_ids_and_states(update);
    else
        copy_all_ids_and_states(update);
    update->jobs->ids.has_long = false; /* The copy frees no id by itself. */
    update->jobs->end = update->source_jobs->end;
}

void mr_copy_update_clear(mr_copy_update *update)
{
    for (uint32_t column = 0; column < mr_jobs_text_columns(update->source_jobs); column++)
        mr_symbols_clear(&update->new_tables[column]);
    mr_symbols_clear(&update->new_extra_names);
    mr_arena_clear(&update->new_long_ids);
}
