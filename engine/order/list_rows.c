/* Lists the whole queue at once, for a snapshot. The walk in query.c gives the same rows one by
 * one, but waits for memory at each of them. */
#include "engine/internal.h"

enum { WORD = 32 }; /* Bits. */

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

/* Numbers the tiers that jobs are in from 0, by level, and returns how many there are. */
static uint32_t number_tiers(const mr_engine *engine, uint32_t *numbers)
{
    uint32_t levels = mr_rules_partition_count(engine->rules);
    memset(numbers, 0, (levels + 1) * sizeof *numbers);
    for (uint32_t partition = 0; partition < engine->partitions.known; partition++)
        numbers[engine->partitions.level[partition]] = 1;
    mr_counts_to_starts(numbers, levels + 1);
    return numbers[levels];
}

/* Gives each row one bit of its tier's number. So few bytes stay in the cache while they are looked
 * up in the order of priority. */
static void mark_rows(const mr_engine *engine, const uint32_t *numbers, unsigned bit,
                      uint32_t *marks)
{
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    const uint32_t *level = engine->partitions.level;
    for (uint32_t first = 0, end = engine->jobs.end; first < end; first += WORD) {
        uint32_t word = 0;
        for (uint32_t i = MR_MIN(WORD, end - first); i-- > 0;)
            word = 2 * word + (numbers[level[partition[first + i]]] >> bit & 1);
        marks[first / WORD] = word;
    }
}

/* Writes the unmarked rows to `sorted`, which may be `rows`, and then the marked ones. Look-ups
 * overlap only in a loop whose stores do not depend on them, hence two inner loops. */
static void put_marked_last(const uint32_t *rows, uint32_t count, const uint32_t *marks,
                            uint32_t *spare, uint32_t *sorted)
{
    uint32_t *marked = spare;
    for (const uint32_t *end = rows + count; rows < end;) {
        uint32_t word = 0, length = MR_MIN(WORD, (uint32_t)(end - rows));
        for (uint32_t i = length; i-- > 0;)
            word = 2 * word + (marks[rows[i] / WORD] >> rows[i] % WORD & 1);
        for (; length > 0; length--, word /= 2) {
            *sorted = *marked = *rows++;
            sorted += ~word & 1;
            marked += word & 1;
        }
    }
    memcpy(sorted, spare, (size_t)(marked - spare) * sizeof *sorted);
}

/* A radix sort with one round for two tiers, two for four, and so on. It is stable, so it leaves
 * each tier in order of priority. */
static void sort_by_tier(const mr_engine *engine, const uint32_t *rows, uint32_t count,
                         uint32_t *sorted)
{
    uint32_t numbers[MR_PARTITIONS_MAX + 2], tiers = number_tiers(engine, numbers);
    uint32_t *marks = (uint32_t *)engine->order.sorter.spare;
    for (unsigned bit = 0; bit == 0 || tiers > 1U << bit; bit++, rows = sorted) {
        mark_rows(engine, numbers, bit, marks);
        put_marked_last(rows, count, marks, (uint32_t *)engine->order.sorter.items, sorted);
    }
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
