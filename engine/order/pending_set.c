#include "engine/order/pending_set.h"

#include "util/array.h"
#include "util/column.h"

#include <stdlib.h>

int mr_order_grow(mr_order *order, uint32_t capacity, mr_error *err)
{
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        mr_order_index *grouping = &order->groupings[by];
        if ((by != MR_BY_NOTHING && MR_GROW(grouping->next, capacity, err) < 0) ||
            MR_GROW(grouping->heap_index, capacity, err) < 0)
            return -1;
    }
    if (MR_GROW(order->run, capacity, err) < 0 || MR_GROW_ZEROED(order->where, capacity, err) < 0 ||
        MR_GROW(order->scratch, capacity, err) < 0)
        return -1;
    return mr_sorter_grow(&order->sorter, capacity, err);
}

int mr_order_add_subqueues(mr_order *order, mr_by by, size_t count, mr_error *err)
{
    mr_order_index *grouping = &order->groupings[by];
    if (MR_RESERVE(grouping->lanes, grouping->lane_capacity, count, err) < 0)
        return -1;
    while (grouping->lane_count < count)
        grouping->lanes[grouping->lane_count++] = (mr_subqueue){.cursor = MR_NONE, .last = MR_NONE};
    return 0;
}

void mr_order_clear(mr_order *order)
{
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        mr_order_index *grouping = &order->groupings[by];
        for (size_t lane = 0; lane < grouping->lane_count; lane++)
            free(grouping->lanes[lane].heap);
        free(grouping->lanes);
        mr_column_free(grouping->next);
        mr_column_free(grouping->heap_index);
    }
    mr_column_free(order->run);
    mr_column_free(order->where);
    mr_column_free(order->scratch);
    mr_sorter_clear(&order->sorter);
}

static inline uint32_t lane_of(const mr_order *order, mr_by by, uint32_t row)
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

static bool wins_tie(const mr_order *order, uint32_t a, uint32_t b)
{
    const uint32_t *job = order->rows->job;
    if (job[a] != job[b])
        return mr_submit_order_before(order->line, job[a], job[b]);
    return strcmp(mr_jobs_text(order->jobs, MR_TEXT_PARTITION, a),
                  mr_jobs_text(order->jobs, MR_TEXT_PARTITION, b)) < 0;
}

static inline bool goes_before(const mr_order *order, mr_arrival a, mr_arrival b)
{
    return a.priority != b.priority ? a.priority > b.priority : wins_tie(order, a.row, b.row);
}

static inline mr_arrival arrival_of(const mr_order *order, uint32_t row)
{
    return (mr_arrival){order->rows->priority[row], row};
}

/* ---- Heaps of arrivals ---- */

/* Puts `arrival` in the hole at index `i`, or as far up from it as it belongs. */
static inline void sift_up(const mr_order *order, mr_arrival *heap, uint32_t *index, uint32_t i,
                           mr_arrival arrival)
{
    for (; i > 0 && goes_before(order, arrival, heap[(i - 1) / 2]); i = (i - 1) / 2) {
        heap[i] = heap[(i - 1) / 2];
        index[heap[i].row] = i;
    }
    heap[i] = arrival;
    index[arrival.row] = i;
}

static inline void tighten(const mr_order *order, mr_subqueue *lane, uint32_t *index)
{
    if (lane->loose)
        sift_up(order, lane->heap, index, lane->heap_count - 1, lane->heap[lane->heap_count - 1]);
    lane->loose = false;
}

static int push(mr_order *order, mr_by by, uint32_t row)
{
    mr_order_index *grouping = &order->groupings[by];
    mr_subqueue *lane = &grouping->lanes[lane_of(order, by, row)];
    if (lane->heap_count == lane->heap_capacity &&
        MR_RESERVE(lane->heap, lane->heap_capacity, lane->heap_count + (size_t)1, NULL) < 0)
        return -1;
    tighten(order, lane, grouping->heap_index);
    grouping->heap_index[row] = lane->heap_count;
    lane->heap[lane->heap_count++] = arrival_of(order, row);
    lane->loose = true;
    return 0;
}

/* The hole sinks to the bottom, at one comparison a level, and the last row fills it. */
static void pull(mr_order *order, mr_by by, uint32_t row)
{
    mr_subqueue *lane = &order->groupings[by].lanes[lane_of(order, by, row)];
    mr_arrival *heap = lane->heap;
    uint32_t *index = order->groupings[by].heap_index;
    if (index[row] != lane->heap_count - 1)
        tighten(order, lane, index);
    lane->loose = false;
    uint32_t hole = index[row];
    uint32_t count = --lane->heap_count;
    if (hole == count)
        return;
    for (uint32_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && goes_before(order, heap[child + 1], heap[child]);
        heap[hole] = heap[child];
        index[heap[hole].row] = hole;
    }
    sift_up(order, heap, index, hole, heap[count]);
}

static int insert(mr_order *order, uint32_t row)
{
    order->where[row] = MR_IN_HEAP;
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        if (order->groupings[by].in_use && push(order, by, row) < 0)
            return -1;
    }
    return 0;
}

/* A rebuild costs a little for every job in the line, and a heap a lot for each arrival. */
static bool is_worth_rebuilding(const mr_order *order, uint32_t arriving)
{
    size_t arrivals = (size_t)order->groupings[MR_BY_NOTHING].lanes[0].heap_count + arriving;
    return arrivals > order->line->count / 8 + 8;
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
            if (order->groupings[by].in_use)
                pull(order, by, row);
        }
    }
    order->where[row] = MR_ABSENT;
}

/* ---- The run ---- */

static void empty_lanes(mr_order_index *grouping)
{
    grouping->threaded = 0;
    for (mr_subqueue *lane = grouping->lanes; lane < grouping->lanes + grouping->lane_count;
         lane++) {
        lane->cursor = lane->last = MR_NONE;
        lane->heap_count = 0;
        lane->loose = false;
    }
}

/* Threads on until the `wanted` lane gains a row, and returns its position, or MR_NONE. */
static uint32_t thread(mr_order *order, mr_by by, uint32_t wanted)
{
    mr_order_index *grouping = &order->groupings[by];
    while (grouping->threaded < order->run_length) {
        uint32_t position = grouping->threaded++;
        uint32_t row = order->run[position];
        uint32_t index = lane_of(order, by, row);
        mr_subqueue *lane = &grouping->lanes[index];
        grouping->next[position] = MR_NONE;
        if (lane->last != MR_NONE)
            grouping->next[lane->last] = position;
        if (lane->cursor == MR_NONE)
            lane->cursor = position;
        lane->last = position;
        if (index == wanted)
            return position;
    }
    return MR_NONE;
}

static inline uint32_t step(mr_order *order, mr_by by, uint32_t lane, uint32_t position)
{
    if (by == MR_BY_NOTHING)
        return position + 1 < order->run_length ? position + 1 : MR_NONE;
    uint32_t next = order->groupings[by].next[position];
    return next != MR_NONE ? next : thread(order, by, lane);
}

static inline uint32_t skip_removed(mr_order *order, mr_by by, uint32_t lane, uint32_t position)
{
    while (position != MR_NONE && order->where[order->run[position]] != MR_IN_RUN)
        position = step(order, by, lane, position);
    return position;
}

uint32_t mr_order_after(mr_order *order, mr_by by, uint32_t lane, uint32_t position)
{
    return skip_removed(order, by, lane, step(order, by, lane, position));
}

uint32_t mr_order_first(mr_order *order, mr_by by, uint32_t lane)
{
    uint32_t *cursor = &order->groupings[by].lanes[lane].cursor;
    if (*cursor == MR_NONE && by != MR_BY_NOTHING)
        thread(order, by, lane);
    return *cursor = skip_removed(order, by, lane, *cursor);
}

/* Lists the ready rows in the order of the line, with keys that rise as priorities fall. */
static uint32_t list_ready_rows(mr_order *order)
{
    const uint32_t *slots = order->line->slots;
    const uint32_t *priority = order->rows->priority;
    const uint32_t *next = order->rows->next;
    bool chained = order->rows->chained;
    uint8_t *where = order->where;
    mr_sort_item *first = order->sorter.items, *item = first;
    for (const uint32_t *end = slots + order->line->count; slots < end; slots++) {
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

void mr_order_rebuild(mr_order *order)
{
    mr_submit_order_compact(order->line, &order->sorter);
    order->run_length = list_ready_rows(order);
    mr_sort(&order->sorter, order->run_length, order->run);
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        if (order->groupings[by].in_use)
            empty_lanes(&order->groupings[by]);
    }
    if (order->run_length)
        order->groupings[MR_BY_NOTHING].lanes[0].cursor = 0;
    order->rebuilds++;
}

void mr_order_absorb(mr_order *order)
{
    if (order->groupings[MR_BY_NOTHING].lanes[0].heap_count)
        mr_order_rebuild(order);
}

static void put_in_use(mr_order *order, mr_by by)
{
    const mr_subqueue *arrivals = &order->groupings[MR_BY_NOTHING].lanes[0];
    order->groupings[by].in_use = true;
    empty_lanes(&order->groupings[by]);
    for (uint32_t i = 0; i < arrivals->heap_count; i++) {
        if (push(order, by, arrivals->heap[i].row) < 0)
            mr_order_rebuild(order); /* Which leaves no arrivals. */
    }
}

mr_order_index *mr_order_get_index(mr_order *order, mr_by by)
{
    if (!order->groupings[by].in_use)
        put_in_use(order, by);
    return &order->groupings[by];
}

uint32_t mr_order_best(mr_order *order, mr_by by, uint32_t lane_index)
{
    const mr_order_index *grouping = mr_order_get_index(order, by);
    if (lane_index >= grouping->lane_count)
        return MR_NONE;
    const mr_subqueue *lane = &grouping->lanes[lane_index];
    uint32_t position = mr_order_first(order, by, lane_index);
    uint32_t best = position == MR_NONE ? MR_NONE : order->run[position];
    if (!lane->heap_count)
        return best;
    mr_arrival top = lane->heap[0], newest = lane->heap[lane->heap_count - 1];
    if (lane->loose && newest.row != top.row && goes_before(order, newest, top))
        top = newest;
    return best == MR_NONE || goes_before(order, top, arrival_of(order, best)) ? top.row : best;
}
