/* Frees what only jobs that have left were using: their strings, the columns of their extras, and
 * the names of their partitions. None of it changes what a caller can see of the other jobs. */
#include "engine/internal.h"
#include "engine/order/take_index.h"
#include "util/column.h"

/* ---- Strings -------------------------------------------------------------------------------- */

/* Partition lists are keyed by symbols, so only drop_unused_partitions renumbers those. */
static bool is_pinned(uint32_t column)
{
    return column == MR_TEXT_REQUESTED_PARTITIONS ||
           (column >= MR_GIVEN_TEXT_COUNT && column < MR_TEXT_EXTRA);
}

static bool is_grouped_by(const mr_peers *peers, uint32_t column)
{
    for (size_t field = 0; field < peers->field_count; field++) {
        if (peers->fields[field] == column)
            return true;
    }
    return false;
}

/* Peer groups are keyed by symbols too. Only those that have a job can be given new keys. */
static int collect_column(mr_engine *engine, uint32_t column)
{
    mr_jobs *jobs = &engine->jobs;
    mr_peers *affected[MR_FACTORS_MAX];
    size_t count = 0;
    for (size_t i = 0; mr_jobs_has_spare_texts(jobs, column) && i < engine->factors->count; i++) {
        mr_peers *peers = &engine->factors->items[i]->peers;
        if (is_grouped_by(peers, column) &&
            mr_peers_collect_garbage(affected[count++] = peers, jobs) < 0)
            return -1;
    }
    mr_jobs_collect_garbage(jobs, column);
    while (count)
        mr_peers_rekey(affected[--count], jobs, column);
    return 0;
}

void mr_engine_collect_garbage(mr_engine *engine)
{
    mr_jobs *jobs = &engine->jobs;
    uint32_t application_epoch = jobs->texts[MR_TEXT_APPLICATION].epoch;
    for (uint32_t column = 0; column < mr_jobs_text_columns(jobs); column++) {
        mr_text_column *texts = &jobs->texts[column];
        if (texts->table.count < texts->gc_threshold)
            continue;
        if (is_pinned(column) || collect_column(engine, column) < 0)
            texts->gc_threshold *= 2;
    }
    if (jobs->texts[MR_TEXT_APPLICATION].epoch != application_epoch)
        engine->order.indexes[MR_BY_APPLICATION].in_use = false;
    jobs->gc_due = false;
}

/* ---- Extras --------------------------------------------------------------------------------- */

static bool is_in_use(const mr_jobs *jobs, const mr_text_column *column)
{
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (column->symbols[slot] && mr_jobs_is_live(jobs, slot))
            return true;
    }
    return false;
}

static int drop_unused_extras(mr_jobs *jobs, mr_symbols *replaced, mr_error *err)
{
    mr_text_column *extras = &jobs->texts[MR_TEXT_EXTRA];
    mr_symbols kept = {0};
    for (uint32_t i = 0; i < jobs->extra_names.count; i++) {
        const char *name = mr_symbols_text(&jobs->extra_names, i + 1);
        if ((i < jobs->pinned_extras || is_in_use(jobs, &extras[i])) &&
            mr_symbols_keep(&kept, &name, err) == MR_NONE) {
            mr_symbols_clear(&kept);
            return -1;
        }
    }
    for (uint32_t i = 0; i < jobs->extra_names.count; i++) {
        mr_text_column column = extras[i];
        extras[i] = (mr_text_column){.gc_threshold = column.gc_threshold};
        uint32_t symbol = mr_symbols_find(&kept, mr_symbols_text(&jobs->extra_names, i + 1));
        if (symbol != MR_NONE) {
            extras[symbol - 1] = column;
        } else {
            mr_column_free(column.symbols);
            mr_symbols_clear(&column.table);
        }
    }
    mr_symbols_clear(replaced);
    *replaced = jobs->extra_names;
    jobs->extra_names = kept;
    jobs->extras_epoch++;
    return 0;
}

/* ---- Partitions ----------------------------------------------------------------------------- */

/* The list as a job gave it comes first. */
static const mr_text partition_columns[] = {MR_TEXT_REQUESTED_PARTITIONS, MR_TEXT_PARTITIONS,
                                            MR_TEXT_PARTITION};

static void swap_tables(mr_jobs *jobs, mr_symbols *tables)
{
    for (size_t i = 0; i < MR_COUNT(partition_columns); i++) {
        mr_symbols table = jobs->texts[partition_columns[i]].table;
        jobs->texts[partition_columns[i]].table = tables[i];
        tables[i] = table;
    }
}

/* Fills the empty tables and `fresh` from the lists that jobs have, which are symbols of `old`. */
static int add_used_lists(mr_engine *engine, const mr_symbols *old, mr_partitions *fresh,
                          mr_error *err)
{
    const mr_jobs *jobs = &engine->jobs;
    mr_text_column *lists = &engine->jobs.texts[MR_TEXT_REQUESTED_PARTITIONS];
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (!mr_jobs_is_live(jobs, slot))
            continue;
        const char *names = mr_symbols_text(old, lists->symbols[slot]);
        uint32_t list = mr_symbols_keep(&lists->table, &names, err);
        if (list == MR_NONE || (!mr_partitions_has_list(fresh, list) &&
                                mr_partitions_add_list(fresh, engine->rules, list, err) < 0))
            return -1;
    }
    /* Vacant slots get symbol 0, which must then have a tier even if there are no jobs. */
    return fresh->known ? 0 : mr_partitions_add_list(fresh, engine->rules, 0, err);
}

static void renumber(mr_engine *engine, mr_text column, const mr_symbols *old)
{
    mr_text_column *texts = &engine->jobs.texts[column];
    for (uint32_t slot = 0; old->count && slot < engine->jobs.end; slot++) {
        uint32_t symbol =
            mr_symbols_find(&texts->table, mr_symbols_text(old, texts->symbols[slot]));
        texts->symbols[slot] = symbol == MR_NONE ? 0 : symbol;
    }
    texts->epoch++;
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_peers *peers = &engine->factors->items[i]->peers;
        if (is_grouped_by(peers, column))
            mr_peers_rekey(peers, &engine->jobs, column);
    }
}

static void renumber_all(mr_engine *engine, const mr_symbols *old)
{
    for (size_t i = 0; i < MR_COUNT(partition_columns); i++)
        renumber(engine, partition_columns[i], &old[i]);
}

/* The take index holds the numbers of partitions too. */
static int rebuild_take_index(mr_engine *engine, mr_error *err)
{
    if (!engine->take_index)
        return 0;
    mr_take_index *index = mr_take_index_new(engine, &engine->take_index->dimensions, err);
    if (index)
        mr_take_index_install(engine, index);
    return index ? 0 : -1;
}

static void swap_partitions(mr_engine *engine, mr_partitions *other)
{
    mr_partitions own = engine->partitions;
    engine->partitions = *other;
    *other = own;
}

static int drop_unused_partitions(mr_engine *engine, mr_symbols *replaced, mr_error *err)
{
    mr_jobs *jobs = &engine->jobs;
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_peers *peers = &engine->factors->items[i]->peers;
        if (peers->field_count && mr_peers_collect_garbage(peers, jobs) < 0)
            return mr_fail_memory(err);
    }
    mr_symbols tables[MR_COUNT(partition_columns)] = {0};
    mr_partitions partitions = {.jobs = jobs};
    swap_tables(jobs, tables);
    int result = add_used_lists(engine, tables, &partitions, err);
    if (result < 0) {
        swap_tables(jobs, tables);
    } else {
        renumber_all(engine, tables);
        swap_partitions(engine, &partitions);
        if ((result = rebuild_take_index(engine, err)) < 0) {
            swap_tables(jobs, tables);
            renumber_all(engine, tables);
            swap_partitions(engine, &partitions);
        }
    }
    mr_partitions_clear(&partitions);
    for (size_t i = 0; i < MR_COUNT(tables); i++) {
        mr_symbols_clear(&replaced[i]);
        replaced[i] = tables[i];
    }
    if (result < 0)
        return -1;
    engine->order.indexes[MR_BY_PARTITION].in_use = false;
    engine->walker.phase = MR_WALK_OVER;
    return 0;
}

int mr_engine_drop_unused_names(mr_engine *engine, mr_error *err)
{
    mr_jobs *jobs = &engine->jobs;
    /* A job adds at most MR_JOB_PARTITIONS_MAX names. Far from the limits, the order is left alone.
     */
    bool has_many_partitions =
        jobs->texts[MR_TEXT_PARTITION].table.count + MR_JOB_PARTITIONS_MAX > MR_PARTITIONS_MAX ||
        jobs->texts[MR_TEXT_REQUESTED_PARTITIONS].table.count >= MR_PARTITION_LISTS_MAX;
    if (drop_unused_extras(jobs, &engine->replaced_names[0], err) < 0)
        return -1;
    if (!has_many_partitions)
        return 0;
    return drop_unused_partitions(engine, &engine->replaced_names[1], err);
}
