#include "engine/order/pending_set.h"

#include "util/array.h"
#include "util/column.h"

#include <stdlib.h>

int mr_order_grow(mr_order *order, uint32_t capacity, mr_error *err)
{
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        mr_order_index *index = &order->indexes[by];
        if ((by != MR_BY_NOTHING && MR_GROW(index->next, capacity, err) < 0) ||
            MR_GROW(index->heap_index, capacity, err) < 0)
            return -1;
    }
    if (MR_GROW(order->run, capacity, err) < 0 || MR_GROW_ZEROED(order->where, capacity, err) < 0 ||
        MR_GROW(order->scratch, capacity, err) < 0 ||
        (order->slurm && MR_GROW(order->slurm_run, capacity, err) < 0))
        return -1;
    return mr_sorter_grow(&order->sorter, capacity, err);
}

int mr_order_add_subqueues(mr_order *order, mr_by by, size_t count, mr_error *err)
{
    mr_order_index *index = &order->indexes[by];
    if (MR_RESERVE(index->subqueues, index->capacity, count, err) < 0)
        return -1;
    while (index->count < count)
        index->subqueues[index->count++] = (mr_subqueue){.cursor = MR_NONE, .last = MR_NONE};
    return 0;
}

void mr_order_clear(mr_order *order)
{
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        mr_order_index *index = &order->indexes[by];
        for (size_t subqueue = 0; subqueue < index->count; subqueue++)
            free(index->subqueues[subqueue].heap);
        free(index->subqueues);
        mr_column_free(index->next);
        mr_column_free(index->heap_index);
    }
    mr_column_free(order->run);
    mr_column_free(order->where);
    mr_column_free(order->scratch);
    mr_column_free(order->slurm_run);
    mr_slurm_order_free(order->slurm);
    mr_sorter_clear(&order->sorter);
}

static inline uint32_t key_of(const mr_order *order, mr_by by, uint32_t row)
{
    const mr_text_column *texts = order->jobs->texts;
    switch (by) {
    case MR_BY_TIER:
        return order->partitions->level[texts[MR_TEXT_PARTITION].symbols[row]];
    case MR_BY_PARTITION:
        return texts[MR_TEXT_PARTITION].symbols[row];
    case MR_BY_APPLICATION:
        return texts[MR_TEXT_APPLICATION].symbols[row];
    default:
        return 0;
    }
}

bool mr_order_wins_tie(const mr_order *order, uint32_t a, uint32_t b)
{
    const uint32_t *job = order->rows->job;
    if (job[a] != job[b])
        return mr_submit_order_before(order->fifo, job[a], job[b]);
    return strcmp(mr_jobs_text(order->jobs, MR_TEXT_PARTITION, a),
                  mr_jobs_text(order->jobs, MR_TEXT_PARTITION, b)) < 0;
}

static inline bool goes_before(const mr_order *order, mr_arrival a, mr_arrival b)
{
    return a.priority != b.priority ? a.priority > b.priority
                                    : mr_order_wins_tie(order, a.row, b.row);
}

static inline mr_arrival arrival_of(const mr_order *order, uint32_t row)
{
    return (mr_arrival){order->rows->priority[row], row};
}

/* ---- Heaps of arrivals ---- */

/* Puts `arrival` in the hole at index `i`, or as far up from it as it belongs. */
static inline void sift_up(const mr_order *order, mr_arrival *heap, uint32_t *heap_index,
                           uint32_t i, mr_arrival arrival)
{
    for (; i > 0 && goes_before(order, arrival, heap[(i - 1) / 2]); i = (i - 1) / 2) {
        heap[i] = heap[(i - 1) / 2];
        heap_index[heap[i].row] = i;
    }
    heap[i] = arrival;
    heap_index[arrival.row] = i;
}

static inline void sift_newest(const mr_order *order, mr_subqueue *subqueue, uint32_t *heap_index)
{
    if (subqueue->is_unsifted)
        sift_up(order, subqueue->heap, heap_index, subqueue->heap_count - 1,
                subqueue->heap[subqueue->heap_count - 1]);
    subqueue->is_unsifted = false;
}

static int push(mr_order *order, mr_by by, uint32_t row)
{
    mr_order_index *index = &order->indexes[by];
    mr_subqueue *subqueue = &index->subqueues[key_of(order, by, row)];
    if (subqueue->heap_count == subqueue->heap_capacity &&
        MR_RESERVE(subqueue->heap, subqueue->heap_capacity, subqueue->heap_count + (size_t)1,
                   NULL) < 0)
        return -1;
    sift_newest(order, subqueue, index->heap_index);
    index->heap_index[row] = subqueue->heap_count;
    subqueue->heap[subqueue->heap_count++] = arrival_of(order, row);
    subqueue->is_unsifted = true;
    return 0;
}

/* The hole sinks to the bottom, at one comparison a level, and the last row fills it. */
static void remove_from_heap(mr_order *order, mr_by by, uint32_t row)
{
    mr_subqueue *subqueue = &order->indexes[by].subqueues[key_of(order, by, row)];
    mr_arrival *heap = subqueue->heap;
    uint32_t *heap_index = order->indexes[by].heap_index;
    if (heap_index[row] != subqueue->heap_count - 1)
        sift_newest(order, subqueue, heap_index);
    subqueue->is_unsifted = false;
    uint32_t hole = heap_index[row];
    uint32_t count = --subqueue->heap_count;
    if (hole == count)
        return;
    for (uint32_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && goes_before(order, heap[child + 1], heap[child]);
        heap[hole] = heap[child];
        heap_index[heap[hole].row] = hole;
    }
    sift_up(order, heap, heap_index, hole, heap[count]);
}

static int insert(mr_order *order, uint32_t row)
{
    order->where[row] = MR_IN_HEAP;
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        if (order->indexes[by].in_use && push(order, by, row) < 0)
            return -1;
    }
    return 0;
}

/* A rebuild costs a little for every pending job, and a heap a lot for each arrival. */
static bool is_worth_rebuilding(const mr_order *order, uint32_t arriving)
{
    size_t arrivals = (size_t)order->indexes[MR_BY_NOTHING].subqueues[0].heap_count + arriving;
    return arrivals > order->fifo->count / 8 + 8;
}

void mr_order_admit(mr_order *order, const uint32_t *slots, uint32_t count, bool may_rebuild)
{
    bool rebuild = may_rebuild && is_worth_rebuilding(order, count);
    for (uint32_t i = 0; i < count && !rebuild; i++) {
        if (mr_jobs_state(order->jobs, slots[i]) != MR_READY)
            continue;
        for (uint32_t row = slots[i]; row != MR_NONE && !rebuild; row = order->rows->next[row])
            rebuild = order->where[row] == MR_EXPECTED && insert(order, row) < 0;
    }
    if (rebuild)
        mr_order_rebuild(order);
}

void mr_order_remove(mr_order *order, uint32_t row)
{
    if (order->where[row] == MR_IN_HEAP) {
        for (mr_by by = 0; by < MR_BY_COUNT; by++) {
            if (order->indexes[by].in_use)
                remove_from_heap(order, by, row);
        }
    }
    order->where[row] = MR_ABSENT;
}

/* ---- The run ---- */

static void reset_index(mr_order_index *index)
{
    index->linked = 0;
    for (mr_subqueue *subqueue = index->subqueues; subqueue < index->subqueues + index->count;
         subqueue++) {
        subqueue->cursor = subqueue->last = MR_NONE;
        subqueue->heap_count = 0;
        subqueue->is_unsifted = false;
    }
}

/* Links more rows until the `wanted` subqueue gains one. Returns its position, or MR_NONE. */
static uint32_t link_rows(mr_order *order, mr_by by, uint32_t wanted)
{
    mr_order_index *index = &order->indexes[by];
    while (index->linked < order->run_length) {
        uint32_t position = index->linked++;
        uint32_t row = order->run[position];
        uint32_t key = key_of(order, by, row);
        mr_subqueue *subqueue = &index->subqueues[key];
        index->next[position] = MR_NONE;
        if (subqueue->last != MR_NONE)
            index->next[subqueue->last] = position;
        if (subqueue->cursor == MR_NONE)
            subqueue->cursor = position;
        subqueue->last = position;
        if (key == wanted)
            return position;
    }
    return MR_NONE;
}

static inline uint32_t step(mr_order *order, mr_by by, uint32_t subqueue, uint32_t position)
{
    if (by == MR_BY_NOTHING)
        return position + 1 < order->run_length ? position + 1 : MR_NONE;
    uint32_t next = order->indexes[by].next[position];
    return next != MR_NONE ? next : link_rows(order, by, subqueue);
}

static inline uint32_t skip_removed(mr_order *order, mr_by by, uint32_t subqueue, uint32_t position)
{
    while (position != MR_NONE && order->where[order->run[position]] != MR_IN_RUN)
        position = step(order, by, subqueue, position);
    return position;
}

uint32_t mr_order_after(mr_order *order, mr_by by, uint32_t subqueue, uint32_t position)
{
    return skip_removed(order, by, subqueue, step(order, by, subqueue, position));
}

uint32_t mr_order_first(mr_order *order, mr_by by, uint32_t subqueue)
{
    uint32_t *cursor = &order->indexes[by].subqueues[subqueue].cursor;
    if (*cursor == MR_NONE && by != MR_BY_NOTHING)
        link_rows(order, by, subqueue);
    return *cursor = skip_removed(order, by, subqueue, *cursor);
}

/* Lists the ready rows in submit order, with sort keys that rise as priorities fall. */
static uint32_t list_ready_rows(mr_order *order)
{
    const uint32_t *slots = order->fifo->slots;
    const uint32_t *priority = order->rows->priority;
    const uint32_t *next = order->rows->next;
    bool chained = order->rows->chained;
    uint8_t *where = order->where;
    mr_sort_item *first = order->sorter.items, *item = first;
    for (const uint32_t *end = slots + order->fifo->count; slots < end; slots++) {
        uint32_t row = *slots;
        bool ready = where[row] != MR_ABSENT;
        where[row] = ready ? MR_IN_RUN : MR_ABSENT;
        *item = (mr_sort_item){~priority[row], row};
        item += ready;
        while (chained && ready && (row = next[row]) != MR_NONE) {
            where[row] = MR_IN_RUN;
            *item++ = (mr_sort_item){~priority[row], row};
        }
    }
    return (uint32_t)(item - first);
}

static void begin_run(mr_order *order)
{
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        if (order->indexes[by].in_use)
            reset_index(&order->indexes[by]);
    }
    if (order->run_length)
        order->indexes[MR_BY_NOTHING].subqueues[0].cursor = 0;
    order->rebuilds++;
}

void mr_order_rebuild(mr_order *order)
{
    mr_submit_order_compact(order->fifo, &order->sorter);
    order->run_length = list_ready_rows(order);
    mr_sort(&order->sorter, order->run_length, order->run);
    begin_run(order);
}

/* Closes the gaps that removed rows have left in the run, and returns its new length. */
static uint32_t pack_run(mr_order *order)
{
    uint32_t *run = order->run, kept = 0;
    for (uint32_t i = 0, length = order->run_length; i < length; i++) {
        uint32_t row = run[kept] = run[i];
        kept += order->where[row] == MR_IN_RUN;
    }
    return kept;
}

/* Counts how many of the run's first `count` rows go before `arrival`. */
static uint32_t count_before(const mr_order *order, uint32_t count, mr_arrival arrival)
{
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (goes_before(order, arrival_of(order, order->run[middle]), arrival))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Gives the same run as a rebuild, with no sort of the rows that are in it already. */
static void merge_arrivals(mr_order *order)
{
    mr_order_index *index = &order->indexes[MR_BY_NOTHING];
    mr_subqueue *heap = &index->subqueues[0];
    mr_sort_item *sorted = order->sorter.spare;
    uint32_t arrivals = heap->heap_count, unmoved = pack_run(order);
    order->run_length = unmoved + arrivals;
    sift_newest(order, heap, index->heap_index);
    for (uint32_t i = 0; i < arrivals; i++)
        remove_from_heap(order, MR_BY_NOTHING, sorted[i].slot = heap->heap[0].row);
    for (; arrivals > 0; arrivals--) {
        uint32_t row = sorted[arrivals - 1].slot;
        uint32_t before = count_before(order, unmoved, arrival_of(order, row));
        uint32_t *place = &order->run[before + arrivals - 1];
        memmove(place + 1, &order->run[before], (unmoved - before) * sizeof *place);
        *place = row;
        order->where[row] = MR_IN_RUN;
        unmoved = before;
    }
    begin_run(order);
}

void mr_order_absorb(mr_order *order)
{
    if (!order->indexes[MR_BY_NOTHING].subqueues[0].heap_count)
        return;
    /* A rebuild keeps a job's tied rows in the order of their chain, which the heap does not. */
    if (order->rows->chained || is_worth_rebuilding(order, 0))
        mr_order_rebuild(order);
    else
        merge_arrivals(order);
}

static void enable_index(mr_order *order, mr_by by)
{
    const mr_subqueue *arrivals = &order->indexes[MR_BY_NOTHING].subqueues[0];
    order->indexes[by].in_use = true;
    reset_index(&order->indexes[by]);
    for (uint32_t i = 0; i < arrivals->heap_count; i++) {
        if (push(order, by, arrivals->heap[i].row) < 0)
            mr_order_rebuild(order); /* This empties the heaps, and so ends the loop. */
    }
}

mr_order_index *mr_order_get_index(mr_order *order, mr_by by)
{
    if (!order->indexes[by].in_use)
        enable_index(order, by);
    return &order->indexes[by];
}

uint32_t mr_order_best(mr_order *order, mr_by by, uint32_t key)
{
    const mr_order_index *index = mr_order_get_index(order, by);
    if (key >= index->count)
        return MR_NONE;
    const mr_subqueue *subqueue = &index->subqueues[key];
    uint32_t position = mr_order_first(order, by, key);
    uint32_t best = position == MR_NONE ? MR_NONE : order->run[position];
    if (!subqueue->heap_count)
        return best;
    mr_arrival top = subqueue->heap[0], newest = subqueue->heap[subqueue->heap_count - 1];
    if (subqueue->is_unsifted && newest.row != top.row && goes_before(order, newest, top))
        top = newest;
    return best == MR_NONE || goes_before(order, top, arrival_of(order, best)) ? top.row : best;
}
