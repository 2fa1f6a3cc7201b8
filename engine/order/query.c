/* Queries on the order: the best row, the highest priority, the histogram and the walk. */
#include "engine/host.h"
#include "engine/internal.h"
#include "engine/order/prefetch.h"
#include "engine/order/take_index.h"

static const mr_row *answer(mr_engine *engine, uint32_t row, size_t rank, size_t partition_rank)
{
    uint32_t slot = mr_rows_job(&engine->rows, row);
    uint32_t partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols[row];
    engine->returned.row = (mr_row){
        .id = mr_ids_text(&engine->jobs.ids, slot),
        .partition = mr_partitions_name(&engine->partitions, partition),
        .state = mr_jobs_state(&engine->jobs, slot),
        .tier = engine->partitions.tier[partition],
        .priority = engine->rows.priority[row],
        .rank = rank,
        .partition_rank = partition_rank,
    };
    return &engine->returned.row;
}

typedef struct {
    mr_by by;
    uint32_t index; /* MR_NONE if no job has had that name. */
} subqueue_key;

static subqueue_key find_subqueue(const mr_engine *engine, mr_scope scope, const char *name)
{
    if (scope == MR_IN_PARTITION)
        return (subqueue_key){MR_BY_PARTITION, mr_partitions_find(&engine->partitions, name)};
    if (scope == MR_IN_APPLICATION)
        return (subqueue_key){
            MR_BY_APPLICATION,
            mr_symbols_find(&engine->jobs.texts[MR_TEXT_APPLICATION].table, name)};
    return (subqueue_key){MR_BY_NOTHING, 0};
}

/* Returns the index whose subqueues, one after the other, are the scheduling order. */
static mr_by by_schedule(const mr_engine *engine)
{
    return engine->partitions.several_tiers ? MR_BY_TIER : MR_BY_NOTHING;
}

static inline bool needs_slurm_order(const mr_engine *engine)
{
    return engine->order.slurm &&
           mr_slurm_order_matters(mr_engine_slurm_order(engine), &engine->jobs);
}

/* Returns the next row of a listed walk that is still ready and in the walk's partition. */
static uint32_t next_listed_row(mr_engine *engine)
{
    mr_walker *walker = &engine->walker;
    const uint32_t *rows = mr_engine_listed_rows(engine);
    const uint32_t *partitions = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    uint32_t position = walker->position == MR_NONE ? 0 : walker->position + 1;
    for (; position < walker->listed_count; position++) {
        uint32_t row = rows[position];
        if (engine->order.where[row] == MR_IN_RUN &&
            (walker->partition == MR_NONE || partitions[row] == walker->partition)) {
            walker->position = position;
            return row;
        }
    }
    return MR_NONE;
}

static uint32_t best_slurm_row(mr_engine *engine, const char *partition)
{
    mr_walk(engine, partition);
    uint32_t row = engine->walker.phase == MR_WALK_READY ? next_listed_row(engine) : MR_NONE;
    engine->walker.phase = MR_WALK_OVER;
    return row;
}

static inline uint32_t best_row(mr_engine *engine, const char *partition, subqueue_key *subqueue)
{
    mr_order *order = &engine->order;
    *subqueue = (subqueue_key){MR_BY_NOTHING, 0};
    if (needs_slurm_order(engine))
        return best_slurm_row(engine, partition);
    mr_engine_catch_up_order(engine);
    *subqueue = partition ? find_subqueue(engine, MR_IN_PARTITION, partition)
                          : (subqueue_key){by_schedule(engine), 0};
    if (engine->has_queue_tree)
        return subqueue->index == MR_NONE
                   ? MR_NONE
                   : mr_take_index_best(engine, partition ? subqueue->index : MR_NONE);
    uint32_t row;
    while ((row = mr_order_best(order, subqueue->by, subqueue->index)) == MR_NONE && !partition &&
           subqueue->index + 1 < order->indexes[subqueue->by].count)
        subqueue->index++;
    return row;
}

const mr_row *mr_engine_return_row(mr_engine *engine, uint32_t row)
{
    return answer(engine, row, 1, 1);
}

const mr_row *mr_best(mr_engine *engine, const char *partition)
{
    uint32_t row = best_row(engine, partition, &(subqueue_key){0});
    return row == MR_NONE ? NULL : answer(engine, row, 1, 1);
}

/* Returns the best row, and prefetches for those after it in the run, which are likely to go next.
 * The take index does its own prefetching. */
static MR_ALWAYS_INLINE uint32_t row_to_take(mr_engine *engine, const char *partition)
{
    enum { FAR = 6, NEAR = 3 };
    const mr_order *order = &engine->order;
    subqueue_key subqueue;
    uint32_t row = best_row(engine, partition, &subqueue);
    if (row == MR_NONE || engine->jobs.end < MR_PREFETCH_SLOTS_MIN || engine->has_queue_tree ||
        order->where[row] != MR_IN_RUN)
        return row;
    size_t position = order->indexes[subqueue.by].subqueues[subqueue.index].cursor;
    if (position + FAR < order->run_length) {
        mr_prefetch_row_cells(engine, order->run[position + FAR]);
        if (order->where[order->run[position + NEAR]] == MR_IN_RUN)
            mr_prefetch_row_links(engine, order->run[position + NEAR]);
    }
    return row;
}

uint32_t mr_engine_best_row(mr_engine *engine, const char *partition)
{
    return row_to_take(engine, partition);
}

const mr_row *mr_take(mr_engine *engine, const char *partition, mr_time now)
{
    mr_engine_set_time(engine, now);
    uint32_t row = row_to_take(engine, partition);
    if (row == MR_NONE)
        return NULL;
    mr_engine_start_row(engine, row);
    return answer(engine, row, 1, 1);
}

uint32_t mr_max_priority(mr_engine *engine, mr_scope scope, const char *name)
{
    mr_engine_catch_up_order(engine);
    subqueue_key subqueue = find_subqueue(engine, scope, name);
    uint32_t row = mr_order_best(&engine->order, subqueue.by, subqueue.index);
    return row == MR_NONE ? 0 : engine->rows.priority[row];
}

size_t mr_histogram(mr_engine *engine, mr_scope scope, const char *name, mr_bucket *buckets,
                    size_t capacity)
{
    mr_engine_catch_up_order(engine);
    subqueue_key subqueue = find_subqueue(engine, scope, name);
    return mr_order_histogram(&engine->order, subqueue.by, subqueue.index, buckets, capacity);
}

void mr_walk(mr_engine *engine, const char *partition)
{
    mr_walker *walker = &engine->walker;
    mr_order *order = &engine->order;
    walker->phase = MR_WALK_OVER;
    mr_engine_catch_up_order(engine);
    mr_order_absorb(order);
    walker->by = partition ? MR_BY_PARTITION : by_schedule(engine);
    walker->partition = partition ? mr_partitions_find(&engine->partitions, partition) : MR_NONE;
    const mr_order_index *index = mr_order_get_index(order, walker->by);
    if (partition && walker->partition >= index->count)
        return;
    walker->subqueue = partition ? walker->partition : 0;
    walker->position = MR_NONE;
    walker->is_listed = engine->has_queue_tree || needs_slurm_order(engine);
    if (engine->has_queue_tree)
        walker->listed_count = mr_take_index_drain(engine, walker->partition, walker->tree_rows);
    else if (walker->is_listed)
        walker->listed_count = mr_engine_sort_as_slurm(engine);
    walker->phase = MR_WALK_READY;
    walker->rebuilds = order->rebuilds;
    walker->rank = 0;
    memset(walker->partition_ranks, 0, walker->partition_capacity * sizeof(uint32_t));
}

static inline uint32_t next_ready_row(mr_engine *engine)
{
    mr_walker *walker = &engine->walker;
    mr_order *order = &engine->order;
    if (walker->is_listed)
        return next_listed_row(engine);
    for (;; walker->subqueue++) {
        walker->position =
            walker->position == MR_NONE
                ? mr_order_first(order, walker->by, walker->subqueue)
                : mr_order_after(order, walker->by, walker->subqueue, walker->position);
        if (walker->position != MR_NONE)
            break;
        if (walker->by != MR_BY_TIER || walker->subqueue + 1 == order->indexes[MR_BY_TIER].count)
            return MR_NONE;
    }
    return order->run[walker->position];
}

/* Returns the walk's next row of the job at the bookmark, or MR_NONE. */
static uint32_t next_row_of_job(mr_engine *engine, uint32_t slot)
{
    mr_walker *walker = &engine->walker;
    if (slot == MR_NONE || mr_jobs_state(&engine->jobs, slot) == MR_READY)
        return MR_NONE;
    uint32_t seen = 0;
    for (uint32_t row = slot; row != MR_NONE; row = engine->rows.next[row]) {
        uint32_t partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols[row];
        bool wanted = walker->partition == MR_NONE || walker->partition == partition;
        if (wanted && seen++ == walker->rows_given)
            return row;
    }
    return MR_NONE;
}

static uint32_t next_other_row(mr_engine *engine)
{
    mr_walker *walker = &engine->walker;
    mr_submit_order *fifo = &engine->fifo;
    mr_engine_catch_up_order(engine);
    for (; fifo->bookmark < fifo->count; fifo->bookmark++, walker->rows_given = 0) {
        uint32_t row = next_row_of_job(engine, fifo->slots[fifo->bookmark]);
        if (row != MR_NONE) {
            walker->rows_given++;
            return row;
        }
    }
    fifo->bookmark = 0;
    return MR_NONE;
}

static inline uint32_t step(mr_engine *engine)
{
    mr_walker *walker = &engine->walker;
    uint32_t row = MR_NONE;
    if (walker->phase == MR_WALK_READY && walker->rebuilds == engine->order.rebuilds) {
        if ((row = next_ready_row(engine)) != MR_NONE)
            return row;
        if (engine->counters.nblocked + engine->counters.nheld > 0) {
            mr_submit_order_compact(&engine->fifo, &engine->order.sorter);
            engine->fifo.bookmark = walker->rows_given = 0;
            walker->phase = MR_WALK_OTHERS;
        }
    }
    if (walker->phase != MR_WALK_OTHERS || (row = next_other_row(engine)) == MR_NONE)
        walker->phase = MR_WALK_OVER;
    return row;
}

const mr_row *mr_next_row(mr_engine *engine)
{
    mr_walker *walker = &engine->walker;
    uint32_t row = step(engine);
    if (row == MR_NONE)
        return NULL;
    if (walker->phase == MR_WALK_OTHERS)
        return answer(engine, row, 0, 0);
    uint32_t partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols[row];
    return answer(engine, row, ++walker->rank, ++walker->partition_ranks[partition]);
}

static MR_ALWAYS_INLINE void prefetch_cells(const mr_engine *engine, uint32_t row)
{
    const mr_jobs *jobs = &engine->jobs;
    __builtin_prefetch(&jobs->ids.by_slot[row]);
    __builtin_prefetch(&engine->rows.job[row]);
    __builtin_prefetch(&engine->rows.next[row]);
    __builtin_prefetch(&engine->rows.priority[row]);
    __builtin_prefetch(&engine->rows.association[row]);
    for (size_t i = 0; i < MR_COUNT(jobs->numbers); i++)
        __builtin_prefetch(&jobs->numbers[i][row]);
    for (uint32_t i = 0; i < mr_jobs_text_columns(jobs); i++) {
        if (jobs->texts[i].symbols)
            __builtin_prefetch(&jobs->texts[i].symbols[row]);
    }
    for (size_t i = 0; i < MR_BUILTIN_COUNT; i++) {
        if (engine->rows.fixed[i])
            __builtin_prefetch(&engine->rows.fixed[i][row]);
    }
    for (size_t i = 0; i < engine->factors->count; i++)
        __builtin_prefetch(&engine->factors->items[i]->points[row]);
}

void mr_prefetch_walk(mr_engine *engine)
{
    const mr_walker *walker = &engine->walker;
    mr_order *order = &engine->order;
    uint32_t position = walker->position;
    if (walker->phase != MR_WALK_READY || walker->rebuilds != order->rebuilds ||
        position == MR_NONE || walker->is_listed ||
        (position = mr_order_after(order, walker->by, walker->subqueue, position)) == MR_NONE)
        return;
    const mr_ids *ids = &engine->jobs.ids;
    if (!engine->rows.chained) /* Else the row may have no id. */
        mr_ids_prefetch(ids, ids->by_slot[order->run[position]].hash);
    if ((position = mr_order_after(order, walker->by, walker->subqueue, position)) != MR_NONE)
        prefetch_cells(engine, order->run[position]);
}

size_t mr_count_rows(mr_engine *engine)
{
    if (!engine->rows.chained)
        return engine->counters.nsubmitted - engine->counters.nrunning;
    size_t count = 0;
    for (mr_walk(engine, NULL); step(engine) != MR_NONE;)
        count++;
    return count;
}
