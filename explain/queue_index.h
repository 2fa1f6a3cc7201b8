/* Indexes over a queue snapshot, which find the rows of a user, an account or a partition without a
 * scan. A position is a row's index in the order of the queue. Each index is built when it is first
 * used, by whichever thread uses it, so a snapshot that nobody asks about costs none. */
#pragma once

#include "engine/queue_snapshot.h"

#include <pthread.h>
#include <stdatomic.h>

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

/* The rows of one partition. */
typedef struct {
    uint32_t pending;
    uint32_t ready;
    uint32_t reserved; /* Ready, with a reservation. */
    uint32_t first;    /* The position of its first ready row, or MR_NONE. */
} mr_partition_rows;

/* Only `queue` is for other files to read. */
typedef struct {
    const mr_queue_snapshot *queue;
    pthread_mutex_t lock; /* Held while an index is built. */
    atomic_uint built;    /* A bit for each index. */
    mr_column_index columns[MR_INDEX_COUNT];
    uint32_t *position;            /* By row. */
    uint32_t *partition_rank;      /* By position, for the ready rows. */
    uint32_t *last_rank;           /* By partition: scratch for those. */
    mr_partition_rows *partitions; /* By symbol. */
    size_t future_jobs;
} mr_queue_index;

/* Allocates for a snapshot of `jobs`, so that no use of the index can fail. The memory is touched
 * only when it is used. `index` is zeroed, or was used before. */
int mr_queue_index_reserve(mr_queue_index *index, const mr_jobs *jobs, mr_error *err);
/* Makes it the index of `queue`, which it borrows. Call it whenever that has been taken again. */
void mr_queue_index_reset(mr_queue_index *index, const mr_queue_snapshot *queue);
/* Calls both of those. */
int mr_queue_index_init(mr_queue_index *index, const mr_queue_snapshot *queue, mr_error *err);
void mr_queue_index_clear(mr_queue_index *index);

/* Returns the rows that have `symbol` in an indexed column. */
mr_positions mr_index_find(const mr_queue_index *index, mr_indexed column, uint32_t symbol);
/* Returns the position of a row, or MR_NONE for a slot that is no pending row. */
uint32_t mr_position_of(const mr_queue_index *index, uint32_t row);
const mr_partition_rows *mr_partition_rows_of(const mr_queue_index *index, uint32_t partition);
/* Counts the pending jobs whose submit time was still ahead when they were scored. */
size_t mr_count_future_jobs(const mr_queue_index *index);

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
