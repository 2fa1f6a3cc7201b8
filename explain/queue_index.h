/* Indexes over a queue snapshot, which find the rows of a user, an account or a partition without a
 * scan. A position is a row's index in the order of the queue. */
#pragma once

#include "engine/queue_snapshot.h"

/* Positions in rising order: `count` of `items` or, if that is NULL, of those from `first` on. */
typedef struct {
    const uint32_t *items;
    uint32_t first;
    uint32_t count;
} mr_positions;

/* The positions, grouped by the symbol that their rows have in one column. */
typedef struct {
    uint32_t *ends; /* By symbol: where its part of `positions` ends. */
    uint32_t *positions;
} mr_column_index;

typedef enum { MR_INDEX_USER, MR_INDEX_ACCOUNT, MR_INDEX_PARTITION, MR_INDEX_COUNT } mr_indexed;
extern const mr_text mr_indexed_columns[MR_INDEX_COUNT];

typedef struct {
    const mr_queue_snapshot *queue;
    mr_column_index columns[MR_INDEX_COUNT];
    uint32_t *partition_rank; /* By position; it means nothing for a row that is not ready. */
    size_t *reserved_rows;    /* By a partition's symbol: its ready rows that have a reservation. */
} mr_queue_index;

/* `index` is zeroed, or was built before, and then its memory is reused. It borrows `queue`. */
int mr_queue_index_build(mr_queue_index *index, const mr_queue_snapshot *queue, mr_error *err);
void mr_queue_index_clear(mr_queue_index *index);

/* Returns the row at `position`, as mr_next_row would. */
mr_row mr_row_at(const mr_queue_index *index, uint32_t position);
/* Returns the ready rows of the partition with that symbol. */
mr_positions mr_ready_rows_of(const mr_queue_index *index, uint32_t partition);

/* Returns the symbol of `row` in `column`: its own for the partition, else its job's. */
static inline uint32_t mr_row_symbol(const mr_queue_snapshot *queue, mr_text column, uint32_t row)
{
    uint32_t slot = column == MR_TEXT_PARTITION ? row : mr_rows_job(&queue->rows, row);
    return queue->jobs.texts[column].symbols[slot];
}

static inline mr_positions mr_index_find(const mr_column_index *index, uint32_t symbol)
{
    uint32_t begin = symbol ? index->ends[symbol - 1] : 0;
    return (mr_positions){index->positions + begin, 0, index->ends[symbol] - begin};
}

static inline uint32_t mr_position_at(const mr_positions *positions, uint32_t i)
{
    return positions->items ? positions->items[i] : positions->first + i;
}

/* A sort key of the queue: higher values come first. */
typedef uint32_t mr_position_key(const mr_queue_snapshot *queue, uint32_t position);
mr_position_key mr_key_ready, mr_key_tier, mr_key_priority;
/* Ready rows with the same value of this key are in order of priority. */
mr_position_key mr_key_section;

/* Counts the `positions` whose `key` is `least` or more, by bisection: the key must never rise. */
uint32_t mr_count_at_least(const mr_queue_snapshot *queue, const mr_positions *positions,
                           mr_position_key *key, uint64_t least);
