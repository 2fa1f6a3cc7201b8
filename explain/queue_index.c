#include "explain/queue_index.h"

#include "util/array.h"
#include "util/column.h"

#include <stdlib.h>

const mr_text mr_indexed_columns[MR_INDEX_COUNT] = {MR_TEXT_USER, MR_TEXT_ACCOUNT,
                                                    MR_TEXT_PARTITION};

/* `scratch` has a cell for each position. */
static int index_column(mr_column_index *index, const mr_queue_snapshot *queue, mr_text column,
                        uint32_t *scratch, mr_error *err)
{
    size_t symbols = mr_symbols_end(&queue->jobs.texts[column].table);
    if (MR_GROW(index->ends, symbols, err) < 0 || MR_GROW(index->positions, queue->count, err) < 0)
        return -1;
    uint32_t *next = memset(index->ends, 0, symbols * sizeof *index->ends);
    for (uint32_t position = 0; position < queue->count; position++)
        scratch[position] = mr_row_symbol(queue, column, queue->row_at[position]);
    for (uint32_t position = 0; position < queue->count; position++)
        next[scratch[position]]++;
    for (uint32_t symbol = 0, begin = 0; symbol < symbols; symbol++) {
        uint32_t count = next[symbol];
        next[symbol] = begin;
        begin += count;
    }
    for (uint32_t position = 0; position < queue->count; position++)
        index->positions[next[scratch[position]]++] = position;
    return 0;
}

static size_t count_reserved(const mr_queue_snapshot *queue, const mr_positions *rows)
{
    if (mr_symbols_end(&queue->jobs.texts[MR_TEXT_RESERVATION].table) == 1)
        return 0; /* No job has one, so a long queue need not be visited. */
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        count += mr_row_symbol(queue, MR_TEXT_RESERVATION, queue->row_at[rows->items[i]]) != 0;
    return count;
}

int mr_queue_index_build(mr_queue_index *index, const mr_queue_snapshot *queue, mr_error *err)
{
    index->queue = queue;
    if (MR_GROW(index->partition_rank, queue->count, err) < 0)
        return -1;
    for (mr_indexed i = 0; i < MR_INDEX_COUNT; i++) {
        if (index_column(&index->columns[i], queue, mr_indexed_columns[i], index->partition_rank,
                         err) < 0)
            return -1;
    }
    size_t partitions = mr_symbols_end(&queue->jobs.texts[MR_TEXT_PARTITION].table);
    if (MR_RESIZE(index->reserved_rows, partitions, err) < 0)
        return -1;
    for (uint32_t partition = 0; partition < partitions; partition++) {
        mr_positions ready = mr_ready_rows_of(index, partition);
        for (uint32_t i = 0; i < ready.count; i++)
            index->partition_rank[ready.items[i]] = i + 1;
        index->reserved_rows[partition] = count_reserved(queue, &ready);
    }
    return 0;
}

void mr_queue_index_clear(mr_queue_index *index)
{
    for (mr_indexed i = 0; i < MR_INDEX_COUNT; i++) {
        mr_column_free(index->columns[i].ends);
        mr_column_free(index->columns[i].positions);
    }
    mr_column_free(index->partition_rank);
    free(index->reserved_rows);
}

mr_row mr_row_at(const mr_queue_index *index, uint32_t position)
{
    const mr_queue_snapshot *queue = index->queue;
    uint32_t row = queue->row_at[position], slot = queue->rows.job[row];
    bool ready = position < queue->ready;
    return (mr_row){
        .id = mr_ids_text(&queue->jobs.ids, slot),
        .partition = mr_jobs_text(&queue->jobs, MR_TEXT_PARTITION, row),
        .state = mr_jobs_state(&queue->jobs, slot),
        .tier = mr_key_tier(queue, position),
        .priority = queue->rows.priority[row],
        .rank = ready ? position + 1 : 0,
        .partition_rank = ready ? index->partition_rank[position] : 0,
    };
}

mr_positions mr_ready_rows_of(const mr_queue_index *index, uint32_t partition)
{
    mr_positions rows = mr_index_find(&index->columns[MR_INDEX_PARTITION], partition);
    rows.count = mr_count_at_least(index->queue, &rows, mr_key_ready, 1);
    return rows;
}

uint32_t mr_key_ready(const mr_queue_snapshot *queue, uint32_t position)
{
    return position < queue->ready;
}

uint32_t mr_key_tier(const mr_queue_snapshot *queue, uint32_t position)
{
    return queue->tier[mr_row_symbol(queue, MR_TEXT_PARTITION, queue->row_at[position])];
}

uint32_t mr_key_section(const mr_queue_snapshot *queue, uint32_t position)
{
    return queue->has_sections ? queue->section[position] : mr_key_tier(queue, position);
}

uint32_t mr_key_priority(const mr_queue_snapshot *queue, uint32_t position)
{
    return queue->rows.priority[queue->row_at[position]];
}

uint32_t mr_count_at_least(const mr_queue_snapshot *queue, const mr_positions *positions,
                           mr_position_key *key, uint64_t least)
{
    uint32_t low = 0, high = positions->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (key(queue, mr_position_at(positions, middle)) >= least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
