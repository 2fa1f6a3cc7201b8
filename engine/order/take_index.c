/* Builds the take index, and keeps it in step with the engine's jobs. */
#include "engine/order/take_index.h"

#include "engine/internal.h"
#include "engine/order/prefetch.h"
#include "util/column.h"

#include <stdlib.h>

enum { SPARE_NAMES = 1024 };

static const char *queue_of(const mr_engine *engine, const mr_take_index *index, uint32_t slot)
{
    return index->dimensions.by_queue ? mr_jobs_text(&engine->jobs, MR_TEXT_QUEUE, slot) : "";
}

static uint32_t group_of(const mr_take_index *index, uint32_t row)
{
    return index->heaps.entries[row].group;
}

static size_t count_names(const mr_take_index *index)
{
    return index->tree.names.count + index->accounts.count;
}

static int reserve_rows(mr_engine *engine, mr_take_index *index, mr_error *err)
{
    uint32_t capacity = engine->jobs.capacity;
    if (index->row_capacity < capacity && (MR_GROW(index->heaps.entries, capacity, err) < 0 ||
                                           MR_GROW(engine->walker.tree_rows, capacity, err) < 0))
        return -1;
    index->row_capacity = capacity;
    return 0;
}

static int prepare(mr_engine *engine, mr_take_index *index, uint32_t slot, uint32_t vacated,
                   mr_error *err)
{
    static const mr_dimension by_account = {.kind = MR_DIMENSION_ACCOUNT};
    uint32_t queue = mr_queue_tree_admit(&index->tree, queue_of(engine, index, slot), vacated, err);
    if (queue == MR_NONE)
        return -1;
    const char *account = mr_jobs_text(&engine->jobs, MR_TEXT_ACCOUNT, slot);
    if (mr_dimensions_find(&index->dimensions, &by_account) != MR_NONE &&
        mr_symbols_keep(&index->accounts, &account, err) == MR_NONE)
        return -1;
    uint32_t rows = 0;
    for (uint32_t row = slot; row != MR_NONE; row = engine->rows.next[row])
        rows++;
    return mr_index_reserve_nodes(index, queue, rows, err);
}

static void measure(const mr_engine *engine, const mr_take_index *index, uint32_t row,
                    double *amounts)
{
    const mr_jobs *jobs = &engine->jobs;
    for (uint32_t i = 0; i < index->dimensions.count; i++) {
        const mr_dimension *dimension = &index->dimensions.items[i];
        if (dimension->kind >= MR_DIMENSION_NODES) {
            amounts[i] = mr_row_amount(engine, dimension, row);
            continue;
        }
        uint32_t slot = mr_rows_job(&engine->rows, row);
        double number =
            dimension->kind == MR_DIMENSION_PARTITION
                ? jobs->texts[MR_TEXT_PARTITION].symbols[row]
                : mr_symbols_find(&index->accounts, mr_jobs_text(jobs, MR_TEXT_ACCOUNT, slot));
        amounts[i] = number;
        amounts[++i] = -number;
    }
}

static void add_job(const mr_engine *engine, mr_take_index *index, uint32_t slot)
{
    uint32_t queue = mr_queue_tree_find(&index->tree, queue_of(engine, index, slot));
    mr_queue_tree_count(&index->tree, queue, 1);
    for (uint32_t row = slot; row != MR_NONE; row = engine->rows.next[row]) {
        double amounts[MR_INDEX_DIMENSIONS_MAX];
        measure(engine, index, row, amounts);
        index->heaps.entries[row].group = mr_index_join_group(index, queue, amounts);
    }
}

static int add_jobs(mr_engine *engine, mr_take_index *index, const bool *included, mr_error *err)
{
    if (mr_queue_tree_init(&index->tree, engine->rules, err) < 0 ||
        reserve_rows(engine, index, err) < 0 || mr_index_reserve_nodes(index, 0, 0, err) < 0)
        return -1;
    for (uint32_t slot = 0; slot < engine->jobs.end; slot++) {
        if (included ? !included[slot] : !mr_jobs_state(&engine->jobs, slot))
            continue;
        if (prepare(engine, index, slot, MR_NONE, err) < 0) {
            const char *id = mr_ids_text(&engine->jobs.ids, slot); /* A staged job has none yet. */
            return *id ? mr_fail_at(err, "job '%.80s'", id) : -1;
        }
        add_job(engine, index, slot);
    }
    index->names_max = 2 * count_names(index) + SPARE_NAMES;
    return 0;
}

mr_take_index *mr_take_index_new(mr_engine *engine, const mr_dimensions *dimensions, mr_error *err)
{
    return mr_take_index_of_slots(engine, dimensions, NULL, err);
}

mr_take_index *mr_take_index_of_slots(mr_engine *engine, const mr_dimensions *dimensions,
                                      const bool *included, mr_error *err)
{
    mr_take_index *index = calloc(1, sizeof *index);
    if (!index) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    index->dimensions = *dimensions;
    index->heaps.order = &engine->order;
    index->is_stale = true;
    if (add_jobs(engine, index, included, err) == 0)
        return index;
    mr_take_index_free(index);
    return NULL;
}

void mr_take_index_free(mr_take_index *index)
{
    if (!index)
        return;
    mr_queue_tree_clear(&index->tree);
    mr_symbols_clear(&index->accounts);
    mr_column_free(index->heaps.entries);
    mr_column_free(index->nodes);
    mr_column_free(index->least);
    free(index->numbers);
    free(index);
}

/* Under a tree, mr_best and mr_take need the partition, and they cannot fail for want of memory.
 * Takes that fit add their own dimensions again when they next need them. */
int mr_take_index_for_rules(mr_engine *engine, mr_take_index **index, mr_error *err)
{
    *index = NULL;
    if (!mr_rules_have_queues(engine->rules))
        return 0;
    mr_dimensions dimensions = {.by_queue = true};
    mr_dimensions_add(&dimensions, &(mr_dimension){.kind = MR_DIMENSION_PARTITION});
    *index = mr_take_index_new(engine, &dimensions, err);
    return *index ? 0 : -1;
}

void mr_take_index_install(mr_engine *engine, mr_take_index *index)
{
    mr_take_index_free(engine->take_index);
    engine->take_index = index;
    engine->has_queue_tree = mr_rules_have_queues(engine->rules);
}

/* Forgets the queues and accounts that no job names any more. A failure is only wasteful. */
static void collect_names(mr_engine *engine)
{
    mr_take_index *index = engine->take_index;
    /* A checkpoint that is rolled back needs its queue, even if no job is in it by then. */
    if (count_names(index) <= index->names_max + engine->jobs.end / 8 ||
        engine->jobs.checkpoint_end)
        return;
    index->names_max *= 2;
    if ((index = mr_take_index_new(engine, &index->dimensions, NULL)))
        mr_take_index_install(engine, index);
}

int mr_take_index_prepare(mr_engine *engine, uint32_t slot, uint32_t replaced, mr_error *err)
{
    collect_names(engine);
    mr_take_index *index = engine->take_index;
    uint32_t vacated =
        replaced == MR_NONE ? MR_NONE : index->nodes[group_of(index, replaced)].queue;
    return reserve_rows(engine, index, err) < 0 ? -1 : prepare(engine, index, slot, vacated, err);
}

static bool is_in_order(const mr_order *order, uint32_t row)
{
    return order->where[row] == MR_IN_RUN || order->where[row] == MR_IN_HEAP;
}

/* Taking a row follows a chain of links, each a cache miss. So every removal follows one more link
 * for each upcoming row. A row that has left meanwhile only wastes its prefetches. */
static void prefetch_upcoming(const mr_engine *engine, mr_take_index *index, uint32_t newest)
{
    const mr_index_node *nodes = index->nodes;
    mr_upcoming_row *upcoming = index->upcoming;
    for (size_t age = MR_UPCOMING_ROWS - 1; age > 1; age--) {
        uint32_t parent = nodes[upcoming[age - 1].node].parent;
        uint32_t sibling = nodes[upcoming[age - 1].node].children[0] ^
                           nodes[upcoming[age - 1].node].children[1] ^ upcoming[age - 1].from;
        upcoming[age] =
            (mr_upcoming_row){upcoming[age - 1].node, parent == MR_NONE ? MR_TOP_NODE : parent};
        __builtin_prefetch(&nodes[upcoming[age].node]);
        if (sibling < index->node_end)
            __builtin_prefetch(&nodes[sibling]);
    }
    __builtin_prefetch(&index->tree.queues[nodes[upcoming[1].node].queue]);
    uint32_t row = upcoming[0].from;
    upcoming[1] = (mr_upcoming_row){0};
    if (is_in_order(&engine->order, row)) {
        const mr_heap_entry *entry = &index->heaps.entries[row];
        upcoming[1].node = entry->group;
        __builtin_prefetch(&nodes[entry->group]);
        __builtin_prefetch(&index->heaps.entries[entry->child == MR_NONE ? row : entry->child]);
        mr_prefetch_row_links(engine, row);
    }
    upcoming[0].from = newest;
    __builtin_prefetch(&index->heaps.entries[newest]);
    mr_prefetch_row_cells(engine, newest);
}

static void remove_ready_row(const mr_engine *engine, uint32_t row)
{
    mr_take_index *index = engine->take_index;
    uint32_t group = group_of(index, row);
    uint32_t best = mr_row_heap_remove(&index->heaps, index->nodes[group].best.row, row);
    uint32_t upcoming = mr_index_set_best(index, group, best);
    if (upcoming != MR_NONE && engine->jobs.end >= MR_PREFETCH_SLOTS_MIN)
        prefetch_upcoming(engine, index, upcoming);
}

static uint32_t next_row(const mr_engine *engine, uint32_t row)
{
    return engine->rows.chained ? engine->rows.next[row] : MR_NONE;
}

void mr_take_index_move(mr_engine *engine, uint32_t slot, mr_state from, mr_state to)
{
    mr_take_index *index = engine->take_index;
    if (!from) {
        add_job(engine, index, slot);
        return;
    }
    if (!to)
        mr_queue_tree_count(&index->tree, index->nodes[group_of(index, slot)].queue, -1);
    for (uint32_t row = slot; row != MR_NONE; row = next_row(engine, row)) {
        if (from == MR_READY && !index->is_stale && is_in_order(&engine->order, row))
            remove_ready_row(engine, row);
        if (!to)
            mr_index_leave_group(index, group_of(index, row));
    }
}

/* Returns the group's new best row, which the caller must store. */
static uint32_t insert(mr_take_index *index, uint32_t row)
{
    return mr_row_heap_insert(&index->heaps, index->nodes[group_of(index, row)].best.row, row);
}

void mr_take_index_admit(mr_engine *engine, const uint32_t *slots, uint32_t count)
{
    mr_take_index *index = engine->take_index;
    index->is_stale |= count > engine->fifo.count / 8 + 8; /* Refilling is then cheaper. */
    for (uint32_t i = 0; i < count && !index->is_stale; i++) {
        if (mr_jobs_state(&engine->jobs, slots[i]) != MR_READY)
            continue;
        for (uint32_t row = slots[i]; row != MR_NONE; row = next_row(engine, row)) {
            if (engine->order.where[row] != MR_EXPECTED)
                continue;
            mr_row_heaps_set_key(&index->heaps, row);
            mr_index_set_best(index, group_of(index, row), insert(index, row));
        }
    }
}

/* Fills the heaps with the ready rows of `partition` (MR_NONE: all). Those in the run go in from
 * worst to best, which makes each heap a sorted list. */
static void refill(mr_engine *engine, uint32_t partition)
{
    enum { FAR = 24, NEAR = 12 };
    mr_take_index *index = engine->take_index;
    const mr_order *order = &engine->order;
    const uint32_t *partition_of = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    for (uint32_t node = 0; node < index->node_end; node++)
        index->nodes[node].best = MR_NO_ROW_KEY;
    for (uint32_t row = 0; row < engine->jobs.end; row++) {
        if (is_in_order(order, row))
            mr_row_heaps_set_key(&index->heaps, row);
    }
    for (uint32_t position = order->run_length; position-- > 0;) {
        uint32_t row = order->run[position];
        if (position >= FAR) {
            __builtin_prefetch(&index->heaps.entries[order->run[position - FAR]]);
            __builtin_prefetch(&order->where[order->run[position - FAR]]);
            if (is_in_order(order, order->run[position - NEAR]))
                __builtin_prefetch(&index->nodes[group_of(index, order->run[position - NEAR])]);
        }
        if (order->where[row] == MR_IN_RUN &&
            (partition == MR_NONE || partition_of[row] == partition))
            index->nodes[group_of(index, row)].best.row = insert(index, row);
    }
    for (uint32_t row = 0; row < engine->jobs.end; row++) {
        if (order->where[row] == MR_IN_HEAP &&
            (partition == MR_NONE || partition_of[row] == partition))
            index->nodes[group_of(index, row)].best.row = insert(index, row);
    }
    mr_index_recompute(index);
}

void mr_take_index_refresh(mr_engine *engine)
{
    if (engine->take_index->is_stale)
        refill(engine, MR_NONE);
    engine->take_index->is_stale = false;
}

uint32_t mr_take_index_drain(mr_engine *engine, uint32_t partition, uint32_t *rows)
{
    mr_take_index *index = engine->take_index;
    uint32_t count = 0;
    refill(engine, partition);
    for (uint32_t row; (row = index->nodes[MR_TOP_NODE].best.row) != MR_NONE; rows[count++] = row)
        remove_ready_row(engine, row);
    index->is_stale = true;
    return count;
}
