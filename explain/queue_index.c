#include "explain/queue_index.h"

#include "util/column.h"
#include "util/radix_sort.h"

const mr_text mr_indexed_columns[MR_INDEX_COUNT] = {MR_TEXT_USER, MR_TEXT_ACCOUNT,
                                                    MR_TEXT_PARTITION};

/* The indexes that are not those of a column. */
enum { POSITIONS = MR_INDEX_COUNT, PARTITION_RANKS, TOTALS };

static size_t symbols_in(const mr_jobs *jobs, mr_text column)
{
    return mr_symbols_end(&jobs->texts[column].table);
}

int mr_queue_index_reserve(mr_queue_index *index, const mr_jobs *jobs, mr_error *err)
{
    for (mr_indexed i = 0; i < MR_INDEX_COUNT; i++) {
        if (MR_GROW(index->columns[i].ends, symbols_in(jobs, mr_indexed_columns[i]), err) < 0 ||
            MR_GROW(index->columns[i].positions, jobs->capacity, err) < 0)
            return -1;
    }
    if (MR_GROW(index->position, jobs->capacity, err) < 0 ||
        MR_GROW(index->partition_rank, jobs->capacity, err) < 0 ||
        MR_GROW(index->last_rank, symbols_in(jobs, MR_TEXT_PARTITION), err) < 0)
        return -1;
    return MR_GROW(index->partitions, symbols_in(jobs, MR_TEXT_PARTITION), err);
}

void mr_queue_index_reset(mr_queue_index *index, const mr_queue_snapshot *queue)
{
    if (!index->queue)
        index->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    index->queue = queue;
    index->built = 0;
}

int mr_queue_index_init(mr_queue_index *index, const mr_queue_snapshot *queue, mr_error *err)
{
    mr_queue_index_reset(index, queue);
    return mr_queue_index_reserve(index, &queue->jobs, err);
}

void mr_queue_index_clear(mr_queue_index *index)
{
    for (mr_indexed i = 0; i < MR_INDEX_COUNT; i++) {
        mr_column_free(index->columns[i].ends);
        mr_column_free(index->columns[i].positions);
    }
    mr_column_free(index->position);
    mr_column_free(index->partition_rank);
    mr_column_free(index->last_rank);
    mr_column_free(index->partitions);
}

/* ---- Building ------------------------------------------------------------------------------- */

static void build_column(mr_column_index *index, const mr_queue_snapshot *queue, mr_text column)
{
    size_t symbols = symbols_in(&queue->jobs, column);
    uint32_t *next = memset(index->ends, 0, symbols * sizeof *index->ends);
    /* Counting in the order of the slots reads memory in sequence. */
    for (uint32_t slot = 0; slot < queue->jobs.end; slot++) {
        if (!mr_is_pending(mr_jobs_state(&queue->jobs, slot)))
            continue;
        for (uint32_t row = slot; row != MR_NONE; row = queue->rows.next[row])
            next[mr_row_symbol(queue, column, row)]++;
    }
    mr_counts_to_starts(next, symbols);
    for (uint32_t position = 0, count = queue->count; position < count; position++)
        index->positions[next[mr_row_symbol(queue, column, queue->row_at[position])]++] = position;
}

static void build_positions(uint32_t *positions, const mr_queue_snapshot *queue)
{
    memset(positions, 0xff, queue->jobs.end * sizeof *positions);
    for (uint32_t position = 0, count = queue->count; position < count; position++)
        positions[queue->row_at[position]] = position;
}

static void build_partition_ranks(mr_queue_index *index)
{
    const mr_queue_snapshot *queue = index->queue;
    uint32_t *ranks = index->partition_rank, *last = index->last_rank;
    memset(last, 0, symbols_in(&queue->jobs, MR_TEXT_PARTITION) * sizeof *last);
    for (uint32_t position = 0, count = queue->ready; position < count; position++)
        ranks[position] = mr_row_symbol(queue, MR_TEXT_PARTITION, queue->row_at[position]);
    for (uint32_t position = 0, count = queue->ready; position < count; position++)
        ranks[position] = ++last[ranks[position]];
}

/* Leaves the ready rows out of `pending`, so that most rows need only one addition. */
static void count_rows(mr_queue_index *index)
{
    const mr_queue_snapshot *queue = index->queue;
    const uint32_t *state = queue->jobs.texts[MR_TEXT_STATE].symbols;
    const uint32_t *partition = queue->jobs.texts[MR_TEXT_PARTITION].symbols;
    const uint32_t *reservation = queue->jobs.texts[MR_TEXT_RESERVATION].symbols;
    mr_partition_rows *totals = index->partitions;
    bool is_chained = queue->rows.chained;
    for (uint32_t slot = 0, end = queue->jobs.end; slot < end; slot++) {
        if (!mr_is_pending(state[slot]))
            continue;
        uint32_t row = slot;
        do {
            mr_partition_rows *rows = &totals[partition[row]];
            ++*(state[slot] == MR_READY ? &rows->ready : &rows->pending);
            if (reservation[slot] && state[slot] == MR_READY)
                rows->reserved++;
        } while (is_chained && (row = queue->rows.next[row]) != MR_NONE);
    }
}

static size_t count_future_jobs(const mr_queue_snapshot *queue)
{
    const double *submit = queue->jobs.numbers[MR_NUMBER_SUBMIT];
    double earliest = (double)queue->earliest_scored_at;
    size_t count = 0;
    for (uint32_t slot = 0; queue->submit_bound > earliest && slot < queue->jobs.end; slot++)
        count += submit[slot] > earliest && mr_is_pending(mr_jobs_state(&queue->jobs, slot)) &&
                 submit[slot] > (double)mr_queue_snapshot_scored_at(queue, slot);
    return count;
}

/* Finds the first rows of `unseen` partitions, which have no ready row before `position`. */
static void find_first_rows(mr_queue_index *index, uint32_t position, size_t unseen)
{
    const mr_queue_snapshot *queue = index->queue;
    for (; unseen; position++) {
        uint32_t partition = mr_row_symbol(queue, MR_TEXT_PARTITION, queue->row_at[position]);
        if (index->partitions[partition].first == MR_NONE) {
            index->partitions[partition].first = position;
            unseen--;
        }
    }
}

/* Where each tier's rows stand together, only the beginning of each tier needs to be read. */
static void find_all_first_rows(mr_queue_index *index)
{
    const mr_queue_snapshot *queue = index->queue;
    const mr_positions ready = {.count = queue->ready};
    size_t partitions = symbols_in(&queue->jobs, MR_TEXT_PARTITION);
    for (uint32_t position = 0; position < ready.count;) {
        uint32_t tier = mr_key_tier(queue, position);
        size_t unseen = 0;
        for (size_t i = 0; i < partitions; i++)
            unseen += index->partitions[i].ready && (queue->has_sections || queue->tier[i] == tier);
        find_first_rows(index, position, unseen);
        position =
            queue->has_sections ? ready.count : mr_count_at_least(queue, &ready, mr_key_tier, tier);
    }
}

static void build_totals(mr_queue_index *index)
{
    size_t partitions = symbols_in(&index->queue->jobs, MR_TEXT_PARTITION);
    for (size_t i = 0; i < partitions; i++)
        index->partitions[i] = (mr_partition_rows){.first = MR_NONE};
    count_rows(index);
    for (size_t i = 0; i < partitions; i++)
        index->partitions[i].pending += index->partitions[i].ready;
    find_all_first_rows(index);
    index->future_jobs = count_future_jobs(index->queue);
}

static void build(mr_queue_index *index, unsigned which)
{
    if (which == POSITIONS)
        build_positions(index->position, index->queue);
    else if (which == PARTITION_RANKS)
        build_partition_ranks(index);
    else if (which == TOTALS)
        build_totals(index);
    else
        build_column(&index->columns[which], index->queue, mr_indexed_columns[which]);
}

/* Building an index changes no answer, so callers may take the whole for constant. */
static const mr_queue_index *with(const mr_queue_index *shared, unsigned which)
{
    mr_queue_index *index = (mr_queue_index *)shared;
    if (index->built >> which & 1)
        return index;
    pthread_mutex_lock(&index->lock);
    if (!(index->built >> which & 1)) {
        build(index, which);
        index->built |= 1U << which;
    }
    pthread_mutex_unlock(&index->lock);
    return index;
}

/* ---- Using ---------------------------------------------------------------------------------- */

mr_positions mr_index_find(const mr_queue_index *index, mr_indexed column, uint32_t symbol)
{
    const mr_column_index *found = &with(index, column)->columns[column];
    uint32_t begin = symbol ? found->ends[symbol - 1] : 0;
    return (mr_positions){found->positions + begin, 0, found->ends[symbol] - begin};
}

uint32_t mr_position_of(const mr_queue_index *index, uint32_t row)
{
    return with(index, POSITIONS)->position[row];
}

const mr_partition_rows *mr_partition_rows_of(const mr_queue_index *index, uint32_t partition)
{
    return &with(index, TOTALS)->partitions[partition];
}

size_t mr_count_future_jobs(const mr_queue_index *index)
{
    return with(index, TOTALS)->future_jobs;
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
        .partition_rank = ready ? with(index, PARTITION_RANKS)->partition_rank[position] : 0,
    };
}

mr_positions mr_ready_rows_of(const mr_queue_index *index, uint32_t partition)
{
    mr_positions rows = mr_index_find(index, MR_INDEX_PARTITION, partition);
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
