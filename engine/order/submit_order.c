#include "engine/order/submit_order.h"

#include "util/column.h"

#include <math.h>

int mr_submit_order_grow(mr_submit_order *line, uint32_t capacity, mr_error *err)
{
    /* The margin makes closing the gaps of a full line rare enough to be O(1) a job. */
    uint32_t roomy = capacity + capacity / 2;
    if (MR_GROW(line->slots, roomy, err) < 0 || MR_GROW(line->place, capacity, err) < 0)
        return -1;
    line->capacity = MR_MAX(line->capacity, roomy);
    return 0;
}

void mr_submit_order_clear(mr_submit_order *line)
{
    mr_column_free(line->slots);
    mr_column_free(line->place);
}

static inline bool is_senior(const mr_jobs *jobs, uint32_t a, uint32_t b)
{
    const double *submit = jobs->numbers[MR_NUMBER_SUBMIT];
    if (submit[a] != submit[b])
        return submit[a] < submit[b];
    return mr_compare_ids(mr_ids_text(&jobs->ids, a), mr_ids_text(&jobs->ids, b)) < 0;
}

bool mr_submit_order_before(const mr_submit_order *line, uint32_t a, uint32_t b)
{
    if (MR_MAX(line->place[a], line->place[b]) < line->in_order)
        return line->place[a] < line->place[b];
    return is_senior(line->jobs, a, b);
}

/* Squeezes the gaps out of indices `from` to `to`, down to index `kept`, and returns the new end.
 */
static uint32_t squeeze(uint32_t *slots, uint32_t from, uint32_t to, uint32_t kept)
{
    for (uint32_t i = from; i < to; i++) {
        uint32_t slot = slots[i];
        slots[kept] = slot;
        kept += slot != MR_NONE;
    }
    return kept;
}

static void close_gaps(mr_submit_order *line)
{
    uint32_t before_bookmark = 0;
    for (uint32_t i = 0; i < MR_MIN(line->bookmark, line->count); i++)
        before_bookmark += line->slots[i] != MR_NONE;
    line->bookmark = before_bookmark;
    uint32_t in_order = squeeze(line->slots, 0, line->in_order, 0);
    line->count = squeeze(line->slots, line->in_order, line->count, in_order);
    line->in_order = in_order;
    line->gaps = 0;
}

static void note_places(mr_submit_order *line)
{
    for (uint32_t i = 0, count = line->count; i < count; i++)
        line->place[line->slots[i]] = i;
}

void mr_submit_order_add(mr_submit_order *line, uint32_t slot)
{
    if (line->count == line->capacity) {
        close_gaps(line);
        note_places(line);
    }
    if (line->in_order == line->count &&
        (line->count == 0 || is_senior(line->jobs, line->slots[line->count - 1], slot)))
        line->in_order++;
    line->place[slot] = line->count;
    line->slots[line->count++] = slot;
}

void mr_submit_order_remove(mr_submit_order *line, uint32_t slot)
{
    line->slots[line->place[slot]] = MR_NONE;
    line->gaps++;
    while (line->count && line->slots[line->count - 1] == MR_NONE) {
        line->count--;
        line->gaps--;
    }
    line->in_order = MR_MIN(line->in_order, line->count);
}

/* How many of the first `count` slots, which are in order, go before `slot`. It searches from the
 * back in doubling steps, so that merging costs little both for few latecomers and for many. */
static uint32_t count_seniors(const mr_jobs *jobs, const uint32_t *slots, uint32_t count,
                              uint32_t slot)
{
    uint32_t low = 0, high = count;
    for (uint32_t step = 1; low < high; step = MR_MIN(2 * step, count)) {
        uint32_t probe = high - MR_MIN(step, (high - low + 1) / 2);
        if (is_senior(jobs, slots[probe], slot))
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
    if (split == 0 || split == count || is_senior(jobs, slots[split - 1], slots[split]))
        return;
    for (uint32_t i = split; i < count; i++)
        spare[i - split].slot = slots[i];
    for (uint32_t left = count - split; left > 0; left--) {
        uint32_t slot = spare[left - 1].slot;
        uint32_t seniors = count_seniors(jobs, slots, split, slot);
        memmove(&slots[seniors + left], &slots[seniors], (split - seniors) * sizeof *slots);
        slots[seniors + left - 1] = slot;
        split = seniors;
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

/* By time with a radix sort, and only among equal keys by comparison. */
static void sort_latecomers(const mr_jobs *jobs, uint32_t *slots, uint32_t count,
                            const mr_sorter *sorter)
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

void mr_submit_order_compact(mr_submit_order *line, const mr_sorter *sorter)
{
    if (!line->gaps && line->in_order == line->count)
        return;
    close_gaps(line);
    if (line->in_order < line->count) {
        sort_latecomers(line->jobs, line->slots + line->in_order, line->count - line->in_order,
                        sorter);
        merge(line->jobs, line->slots, line->in_order, line->count, sorter->spare);
        line->in_order = line->count;
    }
    note_places(line);
}
