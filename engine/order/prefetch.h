/* Prefetches what starting and finishing a job will touch: a dozen columns, each a cache miss in a
 * long queue. Unless it is inlined, gcc drops a function that only prefetches. */
#pragma once

#include "engine/internal.h"

/* A queue with fewer slots than this stays in the cache. */
enum { MR_PREFETCH_SLOTS_MIN = 4096 };

static MR_ALWAYS_INLINE void mr_prefetch_row_cells(const mr_engine *engine, uint32_t row)
{
    const mr_jobs *jobs = &engine->jobs;
    __builtin_prefetch(&engine->order.where[row]);
    __builtin_prefetch(&engine->fifo.position[row]);
    __builtin_prefetch(&engine->rows.priority[row]);
    __builtin_prefetch(&jobs->ids.by_slot[row]);
    __builtin_prefetch(&jobs->ids.by_slot[row].hash);
    __builtin_prefetch(&jobs->texts[MR_TEXT_STATE].symbols[row]);
    __builtin_prefetch(&jobs->texts[MR_TEXT_PARTITION].symbols[row]);
    __builtin_prefetch(&jobs->numbers[MR_NUMBER_CPUS][row]);
    __builtin_prefetch(&jobs->numbers[MR_NUMBER_START][row]);
    __builtin_prefetch(&jobs->numbers[MR_NUMBER_ACCRUES_FROM][row]);
}

/* Follows the cells of a ready row to those that they point to. */
static MR_ALWAYS_INLINE void mr_prefetch_row_links(const mr_engine *engine, uint32_t row)
{
    __builtin_prefetch(&engine->fifo.slots[engine->fifo.position[mr_rows_job(&engine->rows, row)]]);
    mr_ids_prefetch(&engine->jobs.ids, engine->jobs.ids.by_slot[row].hash);
}
