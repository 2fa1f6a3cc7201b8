/* Lists the whole queue at once, for a snapshot. The walk in query.c gives the same rows one by
 * one, but waits for memory at each of them. */
#include "engine/internal.h"

/* Returns the rows of the run that are still ready. They are copied to `buffer` unless all are. */
static const uint32_t *remaining_run(const mr_engine *engine, uint32_t *buffer, uint32_t *count)
{
    const mr_order *order = &engine->order;
    *count = order->run_length;
    if (!engine->rows.chained && order->run_length == engine->counters.nready)
        return order->run;
    uint32_t kept = 0;
    for (const uint32_t *row = order->run; row < order->run + order->run_length; row++) {
        buffer[kept] = *row;
        kept += order->where[*row] == MR_IN_RUN;
    }
    *count = kept;
    return buffer;
}

/* The sort is stable, so each tier stays in order of priority. */
static void sort_by_tier(const mr_engine *engine, const uint32_t *rows, uint32_t count,
                         uint32_t *sorted)
{
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    const uint32_t *level = engine->partitions.level;
    mr_sort_item *items = engine->order.sorter.items;
    for (uint32_t i = 0; i < count; i++)
        items[i] = (mr_sort_item){level[partition[rows[i]]], rows[i]};
    mr_sort(&engine->order.sorter, count, sorted);
}

static uint32_t list_ready_rows(const mr_engine *engine, uint32_t *rows)
{
    const mr_walker *walker = &engine->walker;
    uint32_t count = walker->listed_count;
    const uint32_t *ready = mr_engine_listed_rows(engine);
    if (!walker->is_listed)
        ready = remaining_run(engine, engine->order.scratch, &count);
    if (!walker->is_listed && engine->partitions.several_tiers)
        sort_by_tier(engine, ready, count, rows);
    else if (count)
        memcpy(rows, ready, count * sizeof *rows);
    return count;
}

static uint32_t list_other_rows(mr_engine *engine, uint32_t *rows)
{
    if (engine->counters.nblocked + engine->counters.nheld == 0)
        return 0;
    mr_submit_order *fifo = &engine->fifo;
    mr_submit_order_compact(fifo, &engine->order.sorter);
    const uint8_t *where = engine->order.where;
    uint32_t count = 0;
    for (const uint32_t *slot = fifo->slots, *end = slot + fifo->count; slot < end; slot++) {
        if (where[*slot] != MR_ABSENT)
            continue;
        for (uint32_t row = *slot; row != MR_NONE; row = engine->rows.next[row])
            rows[count++] = row;
    }
    return count;
}

uint32_t mr_engine_list_rows(mr_engine *engine, uint32_t *rows, uint32_t *ready)
{
    engine->walker.phase = MR_WALK_OVER;
    *ready = list_ready_rows(engine, rows);
    return *ready + list_other_rows(engine, rows + *ready);
}
