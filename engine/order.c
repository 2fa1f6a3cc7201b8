#include "engine/order.h"

#include "engine/column.h"

#include <stdlib.h>

int mr_order_grow(mr_order *order, uint32_t capacity, mr_error *err)
{
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        mr_grouping *grouping = &order->groupings[by];
        if (MR_GROW(grouping->run, capacity, err) < 0 ||
            MR_GROW(grouping->heap_index, capacity, err) < 0)
            return -1;
    }
    if (MR_GROW_ZEROED(order->where, capacity, err) < 0 ||
        MR_GROW(order->scratch, capacity, err) < 0)
        return -1;
    return mr_sorter_grow(&order->sorter, capacity, err);
}

int mr_order_add_lanes(mr_order *order, mr_by by, size_t count, mr_error *err)
{
    mr_grouping *grouping = &order->groupings[by];
    if (MR_RESERVE(grouping->lanes, grouping->lane_capacity, count, err) < 0)
        return -1;
    grouping->lane_count = MR_MAX(grouping->lane_count, count);
    return 0;
}

void mr_order_clear(mr_order *order)
{
    for (mr_by by = 0; by < MR_BY_COUNT; by++) {
        mr_grouping *grouping = &order->groupings[by];
        for (size_t lane = 0; lane < grouping->lane_count; lane++)
            free(grouping->lanes[lane].heap);
        free(grouping->lanes);
        mr_column_free(grouping->run);
        mr_column_free(grouping->heap_index);
    }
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

static inline bool goes_before(const mr_order *order, uint32_t a, uint32_t b)
{
    const mr_rows *rows = order->rows;
    if (rows->priority[a] != rows->priority[b])
        return rows->priority[a] > rows->priority[b];
    if (rows->job[a] != rows->job[b])
        return mr_line_before(order->line, rows->job[a], rows->job[b]);
    return strcmp(mr_jobs_text(order->jobs, MR_TEXT_PARTITION, a),
                  mr_jobs_text(order->jobs, MR_TEXT_PARTITION, b)) < 0;
}

/* ---- Heaps of arrivals ---- */

/* Puts `row` in the hole at index `i`, or as far up from it as it belongs. */
static void sift_up(const mr_order *order, mr_grouping *grouping, mr_lane *lane, uint32_t i,
                    uint32_t row)
{
    while (i > 0 && goes_before(order, row, lane->heap[(i - 1) / 2])) {
        lane->heap[i] = lane->heap[(i - 1) / 2];
        grouping->heap_index[lane->heap[i]] = i;
        i = (i - 1) / 2;
    }
    lane->heap[i] = row;
    grouping->heap_index[row] = i;
}

static int push(mr_order *order, mr_by by, uint32_t row)
{
    mr_grouping *grouping = &order->groupings[by];
    mr_lane *lane = &grouping->lanes[lane_of(order, by, row)];
    if (lane->heap_count == lane->heap_capacity &&
        MR_RESERVE(lane->heap, lane->heap_capacity, lane->heap_count + (size_t)1, NULL) < 0)
        return -1;
    sift_up(order, grouping, lane, lane->heap_count++, row);
    return 0;
}

/* The hole sinks to the bottom, at one comparison a level, and the last row fills it. */
static void pull(mr_order *order, mr_by by, uint32_t row)
{
    mr_grouping *grouping = &order->groupings[by];
    mr_lane *lane = &grouping->lanes[lane_of(order, by, row)];
    uint32_t hole = grouping->heap_index[row];
    uint32_t count = --lane->heap_count;
    if (hole == count)
        return;
    for (uint32_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && goes_before(order, lane->heap[child + 1], lane->heap[child]);
        lane->heap[hole] = lane->heap[child];
        grouping->heap_index[lane->heap[hole]] = hole;
    }
    sift_up(order, grouping, lane, hole, lane->heap[count]);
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

/* ---- Runs ---- */

/* Deals the overall run out to the lanes of a grouping, which keeps each lane in order. */
static void deal(mr_order *order, mr_by by)
{
    const mr_grouping *all = &order->groupings[MR_BY_NOTHING];
    const uint32_t *rows = all->run + all->lanes[0].cursor;
    uint32_t count = all->lanes[0].end - all->lanes[0].cursor;
    mr_grouping *grouping = &order->groupings[by];
    mr_lane *lanes = grouping->lanes;
    mr_sort_item *items = order->sorter.items;

    for (size_t lane = 0; lane < grouping->lane_count; lane++)
        lanes[lane].end = lanes[lane].heap_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        items[i].key = lane_of(order, by, rows[i]);
        lanes[items[i].key].end++;
    }
    for (uint32_t lane = 0, total = 0; lane < grouping->lane_count; lane++) {
        lanes[lane].cursor = total;
        total += lanes[lane].end;
        lanes[lane].end = lanes[lane].cursor;
    }
    for (uint32_t i = 0; i < count; i++)
        grouping->run[lanes[items[i].key].end++] = rows[i];
    grouping->row_count = count;
}

/* Lists the ready rows in the order of the line, with keys that rise as priorities fall. */
static uint32_t list_ready_rows(mr_order *order)
{
    const uint32_t *slots = order->line->slots;
    const uint32_t *priority = order->rows->priority;
    const uint32_t *next = order->rows->chained ? order->rows->next : NULL;
    uint8_t *where = order->where;
    mr_sort_item *items = order->sorter.items;
    uint32_t count = 0;
    for (uint32_t i = 0, end = order->line->count; i < end; i++) {
        uint32_t row = slots[i];
        if (where[row] == MR_ABSENT)
            continue;
        do {
            if (where[row] != MR_IN_RUN)
                where[row] = MR_IN_RUN;
            items[count++] = (mr_sort_item){~priority[row], row};
        } while (next && (row = next[row]) != MR_NONE);
    }
    return count;
}

void mr_order_rebuild(mr_order *order)
{
    mr_line_settle(order->line, &order->sorter);
    uint32_t count = list_ready_rows(order);
    mr_grouping *all = &order->groupings[MR_BY_NOTHING];
    mr_sort(&order->sorter, count, all->run);
    all->lanes[0].cursor = all->lanes[0].heap_count = 0;
    all->lanes[0].end = all->row_count = count;
    for (mr_by by = MR_BY_NOTHING + 1; by < MR_BY_COUNT; by++) {
        if (order->groupings[by].in_use)
            deal(order, by);
    }
    order->rebuilds++;
}

void mr_order_absorb(mr_order *order)
{
    if (order->groupings[MR_BY_NOTHING].lanes[0].heap_count)
        mr_order_rebuild(order);
}

static void put_in_use(mr_order *order, mr_by by)
{
    const mr_lane *arrivals = &order->groupings[MR_BY_NOTHING].lanes[0];
    order->groupings[by].in_use = true;
    deal(order, by);
    for (uint32_t i = 0; i < arrivals->heap_count; i++) {
        if (push(order, by, arrivals->heap[i]) < 0)
            mr_order_rebuild(order); /* Which leaves no arrivals. */
    }
}

mr_grouping *mr_order_grouping(mr_order *order, mr_by by)
{
    if (!order->groupings[by].in_use)
        put_in_use(order, by);
    return &order->groupings[by];
}

uint32_t mr_order_best(mr_order *order, mr_by by, uint32_t lane_index)
{
    const mr_grouping *grouping = mr_order_grouping(order, by);
    if (lane_index >= grouping->lane_count)
        return MR_NONE;
    mr_lane *lane = &grouping->lanes[lane_index];
    while (lane->cursor < lane->end && order->where[grouping->run[lane->cursor]] != MR_IN_RUN)
        lane->cursor++;
    uint32_t best = lane->cursor < lane->end ? grouping->run[lane->cursor] : MR_NONE;
    if (lane->heap_count && (best == MR_NONE || goes_before(order, lane->heap[0], best)))
        return lane->heap[0];
    return best;
}
