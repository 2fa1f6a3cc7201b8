/* The positions of a still, grouped by the text that their rows have in one column. */
#ifndef MR_WEB_SNAPSHOT_INDEX_H
#define MR_WEB_SNAPSHOT_INDEX_H

#include "engine/queue_snapshot.h"

/* Positions in rising order: `count` of `items` or, if that is NULL, of those from `first` on. */
typedef struct {
    const uint32_t *items;
    uint32_t first;
    uint32_t count;
} mr_positions;

/* A zeroed one is ready to build. */
typedef struct {
    uint32_t *ends; /* By symbol: where its part of `positions` ends. */
    uint32_t *positions;
} mr_index;

/* `scratch` has a cell for each position. */
int mr_index_build(mr_index *index, const mr_queue_snapshot *still, mr_text column,
                   uint32_t *scratch, mr_error *err);
void mr_index_clear(mr_index *index);

/* The symbol of `row` in `column`: its own for the partition, else its job's. */
static inline uint32_t mr_row_symbol(const mr_queue_snapshot *still, mr_text column, uint32_t row)
{
    uint32_t slot = column == MR_TEXT_PARTITION ? row : mr_rows_job(&still->rows, row);
    return still->jobs.texts[column].symbols[slot];
}

static inline mr_positions mr_index_find(const mr_index *index, uint32_t symbol)
{
    uint32_t begin = symbol ? index->ends[symbol - 1] : 0;
    return (mr_positions){index->positions + begin, 0, index->ends[symbol] - begin};
}

static inline uint32_t mr_position_at(const mr_positions *positions, uint32_t i)
{
    return positions->items ? positions->items[i] : positions->first + i;
}

/* What a list falls by: higher values come first. */
typedef uint32_t mr_position_key(const mr_queue_snapshot *still, uint32_t position);
mr_position_key mr_key_ready, mr_key_tier, mr_key_priority;

/* How many of `positions`, along which `key` never rises, have it at `least` or more. O(log). */
uint32_t mr_count_at_least(const mr_queue_snapshot *still, const mr_positions *positions,
                           mr_position_key *key, uint64_t least);

#endif
