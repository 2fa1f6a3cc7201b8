#include "web/snapshot/index.h"

#include "util/column.h"

int mr_index_build(mr_index *index, const mr_queue_snapshot *still, mr_text column,
                   uint32_t *scratch, mr_error *err)
{
    size_t symbols = mr_symbols_end(&still->jobs.texts[column].table);
    if (MR_GROW(index->ends, symbols, err) < 0 || MR_GROW(index->positions, still->count, err) < 0)
        return -1;
    uint32_t *next = memset(index->ends, 0, symbols * sizeof *index->ends);
    for (uint32_t position = 0; position < still->count; position++)
        scratch[position] = mr_row_symbol(still, column, still->row_at[position]);
    for (uint32_t position = 0; position < still->count; position++)
        next[scratch[position]]++;
    for (uint32_t symbol = 0, begin = 0; symbol < symbols; symbol++) {
        uint32_t count = next[symbol];
        next[symbol] = begin;
        begin += count;
    }
    for (uint32_t position = 0; position < still->count; position++)
        index->positions[next[scratch[position]]++] = position;
    return 0;
}

void mr_index_clear(mr_index *index)
{
    mr_column_free(index->ends);
    mr_column_free(index->positions);
}

uint32_t mr_key_ready(const mr_queue_snapshot *still, uint32_t position)
{
    return position < still->ready;
}

uint32_t mr_key_tier(const mr_queue_snapshot *still, uint32_t position)
{
    return still->tier[mr_row_symbol(still, MR_TEXT_PARTITION, still->row_at[position])];
}

uint32_t mr_key_priority(const mr_queue_snapshot *still, uint32_t position)
{
    return still->rows.priority[still->row_at[position]];
}

uint32_t mr_count_at_least(const mr_queue_snapshot *still, const mr_positions *positions,
                           mr_position_key *key, uint64_t least)
{
    uint32_t low = 0, high = positions->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (key(still, mr_position_at(positions, middle)) >= least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
