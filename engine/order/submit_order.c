#include "engine/order/submit_order.h"

#include "engine/host.h"
#include "util/column.h"

#include <math.h>

int mr_submit_order_grow(mr_submit_order *fifo, uint32_t capacity, mr_error *err)
{
    /* The margin makes closing the gaps of a full list rare enough to be O(1) a job. */
    uint32_t padded = capacity + capacity / 2;
    if (MR_GROW(fifo->slots, padded, err) < 0 || MR_GROW(fifo->position, capacity, err) < 0)
        return -1;
    fifo->capacity = MR_MAX(fifo->capacity, padded);
    return 0;
}

void mr_submit_order_clear(mr_submit_order *fifo)
{
    mr_column_free(fifo->slots);
    mr_column_free(fifo->position);
}

static inline bool is_earlier(const mr_jobs *jobs, uint32_t a, uint32_t b)
{
    const double *submit = jobs->numbers[MR_NUMBER_SUBMIT];
    if (submit[a] != submit[b])
        return submit[a] < submit[b];
    return mr_compare_ids(mr_ids_text(&jobs->ids, a), mr_ids_text(&jobs->ids, b)) < 0;
}

double mr_submit_order_bound(const mr_submit_order *fifo)
{
    if (!fifo->count || fifo->in_order < fifo->count)
        return INFINITY;
    return fifo->jobs->numbers[MR_NUMBER_SUBMIT][fifo->slots[fifo->count - 1]];
}

bool mr_submit_order_before(const mr_submit_order *fifo, uint32_t a, uint32_t b)
{
    if (MR_MAX(fifo->position[a], fifo->position[b]) < fifo->in_order)
        return fifo->position[a] < fifo->position[b];
    return is_earlier(fifo->jobs, a, b);
}

/* Squeezes the gaps out of indices `from` to `to`, down to index `kept`, and returns the new end.
 */
static uint32_t pack(uint32_t *slots, uint32_t from, uint32_t to, uint32_t kept)
{
    for (uint32_t i = from; i < to; i++) {
        uint32_t slot = slots[i];
        slots[kept] = slot;
        kept += slot != MR_NONE;
    }
    return kept;
}

static void close_gaps(mr_submit_order *fifo)
{
    uint32_t before_bookmark = 0;
    for (uint32_t i = 0; i < MR_MIN(fifo->bookmark, fifo->count); i++)
        before_bookmark += fifo->slots[i] != MR_NONE;
    fifo->bookmark = before_bookmark;
    uint32_t in_order = pack(fifo->slots, 0, fifo->in_order, 0);
    fifo->count = pack(fifo->slots, fifo->in_order, fifo->count, in_order);
    fifo->in_order = in_order;
    fifo->gaps = 0;
}

static void update_positions(mr_submit_order *fifo)
{
    for (uint32_t i = 0, count = fifo->count; i < count; i++)
        fifo->position[fifo->slots[i]] = i;
}

void mr_submit_order_add(mr_submit_order *fifo, uint32_t slot)
{
    if (fifo->count == fifo->capacity) {
        close_gaps(fifo);
        update_positions(fifo);
    }
    if (fifo->in_order == fifo->count &&
        (fifo->count == 0 || is_earlier(fifo->jobs, fifo->slots[fifo->count - 1], slot)))
        fifo->in_order++;
    fifo->position[slot] = fifo->count;
    fifo->slots[fifo->count++] = slot;
}

void mr_submit_order_remove(mr_submit_order *fifo, uint32_t slot)
{
    fifo->slots[fifo->position[slot]] = MR_NONE;
    fifo->gaps++;
    while (fifo->count && fifo->slots[fifo->count - 1] == MR_NONE) {
        fifo->count--;
        fifo->gaps--;
    }
    fifo->in_order = MR_MIN(fifo->in_order, fifo->count);
}

/* Counts how many of the first `count` slots, which are sorted, go before `slot`. It gallops from
 * the back, so that merging costs little for both a short tail and a long one. */
static uint32_t count_earlier(const mr_jobs *jobs, const uint32_t *slots, uint32_t count,
                              uint32_t slot)
{
    uint32_t low = 0, high = count;
    for (uint32_t step = 1; low < high; step = MR_MIN(2 * step, count)) {
        uint32_t probe = high - MR_MIN(step, (high - low + 1) / 2);
        if (is_earlier(jobs, slots[probe], slot))
            low = probe + 1;
        else
            high = probe;
    }
    return low;
}

/* Merges the two ordered parts of `slots`, which meet at index `split`. */
static void merge(const mr_jobs *jobs, uint32_t *slots, uint32_t split, uint32_t count,
                  mr_sort_item *spare)
{
    if (split == 0 || split == count || is_earlier(jobs, slots[split - 1], slots[split]))
        return;
    for (uint32_t i = split; i < count; i++)
        spare[i - split].slot = slots[i];
    for (uint32_t left = count - split; left > 0; left--) {
        uint32_t slot = spare[left - 1].slot;
        uint32_t earlier = count_earlier(jobs, slots, split, slot);
        memmove(&slots[earlier + left], &slots[earlier], (split - earlier) * sizeof *slots);
        slots[earlier + left - 1] = slot;
        split = earlier;
    }
}

static void merge_sort(const mr_jobs *jobs, uint32_t *slots, uint32_t count, mr_sort_item *spare)
{
    for (uint32_t width = 1; width < count; width *= 2) {
        for (uint32_t from = 0; from + width < count; from += 2 * width)
            merge(jobs, slots + from, width, MR_MIN(2 * width, count - from), spare);
    }
}

static uint32_t time_key(double submit, double earliest)
{
    return (uint32_t)MR_MIN(submit - earliest, UINT32_MAX);
}

/* Sorts by time with a radix sort, and by comparison only among equal keys. */
static void sort_tail(const mr_jobs *jobs, uint32_t *slots, uint32_t count, const mr_sorter *sorter)
{
    const double *submit = jobs->numbers[MR_NUMBER_SUBMIT];
    double earliest = INFINITY;
    for (uint32_t i = 0; i < count; i++)
        earliest = MR_MIN(earliest, submit[slots[i]]);
    for (uint32_t i = 0; i < count; i++)
        sorter->items[i] = (mr_sort_item){time_key(submit[slots[i]], earliest), slots[i]};
    mr_sort(sorter, count, slots);
    for (uint32_t from = 0, to; from < count; from = to) {
        uint32_t key = time_key(submit[slots[from]], earliest);
        for (to = from + 1; to < count && time_key(submit[slots[to]], earliest) == key;)
            to++;
        merge_sort(jobs, slots + from, to - from, sorter->spare);
    }
}

void mr_submit_order_compact(mr_submit_order *fifo, const mr_sorter *sorter)
{
    if (!fifo->gaps && fifo->in_order == fifo->count)
        return;
    close_gaps(fifo);
    if (fifo->in_order < fifo->count) {
        sort_tail(fifo->jobs, fifo->slots + fifo->in_order, fifo->count - fifo->in_order, sorter);
        merge(fifo->jobs, fifo->slots, fifo->in_order, fifo->count, sorter->spare);
        fifo->in_order = fifo->count;
    }
    update_positions(fifo);
}
