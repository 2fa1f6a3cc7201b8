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

/* A counting sort, which leaves each tier in order of priority. The rows' tiers are first copied to
 * a narrow column, so that looking them up in the order of priority stays within the cache. */
static void sort_by_tier(const mr_engine *engine, const uint32_t *rows, uint32_t count,
                         uint32_t *sorted)
{
    _Static_assert(MR_PARTITIONS_MAX < UINT16_MAX, "a level must fit the narrow column");
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    const uint32_t *level = engine->partitions.level;
    const uint8_t *where = engine->order.where;
    uint16_t *row_level = (uint16_t *)engine->order.sorter.spare;
    uint32_t next[MR_PARTITIONS_MAX + 1], levels = mr_rules_partition_count(engine->rules);
    memset(next, 0, levels * sizeof *next);
    for (uint32_t row = 0, end = engine->jobs.end; row < end; row++) {
        uint32_t own = level[partition[row]];
        row_level[row] = (uint16_t)own;
        next[own] += where[row] == MR_IN_RUN;
    }
    mr_counts_to_starts(next, levels);
    /* Look-ups overlap only in a loop whose stores do not depend on them, hence two loops. */
    uint16_t *ordered_level = (uint16_t *)engine->order.sorter.items;
    for (uint32_t i = 0; i < count; i++)
        ordered_level[i] = row_level[rows[i]];
    for (uint32_t i = 0; i < count; i++)
        sorted[next[ordered_level[i]]++] = rows[i];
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
