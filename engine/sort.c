#include "engine/sort.h"

#include "engine/column.h"

#include <string.h>

enum {
    SHORT_QUEUE = 40, /* Up to here, clearing a table of counts costs more than it saves. */
    NARROW_DIGIT = 6,
    WIDE_DIGIT = 11, /* Its table of counts, and a line of each bucket, still fit the cache. */
};

int mr_sorter_grow(mr_sorter *sorter, uint32_t capacity, mr_error *err)
{
    return MR_GROW(sorter->items, capacity, err) < 0 ? -1 : MR_GROW(sorter->spare, capacity, err);
}

void mr_sorter_clear(mr_sorter *sorter)
{
    mr_column_free(sorter->items);
    mr_column_free(sorter->spare);
}

/* Counts the items before each one: quadratic, but with no branch to mispredict. */
static void sort_short(const mr_sort_item *items, uint32_t count, uint32_t *sorted)
{
    uint32_t keys[SHORT_QUEUE];
    for (uint32_t i = 0; i < count; i++)
        keys[i] = items[i].key;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = 0;
        for (uint32_t j = 0; j < i; j++)
            place += keys[j] <= keys[i];
        for (uint32_t j = i + 1; j < count; j++)
            place += keys[j] < keys[i];
        sorted[place] = items[i].slot;
    }
}

typedef struct {
    uint32_t lowest;
    unsigned shift;
    uint32_t mask;
} digit;

static inline uint32_t digit_of(mr_sort_item item, digit d)
{
    return (item.key - d.lowest) >> d.shift & d.mask;
}

/* Finds where the items with each value of the digit begin. */
static void find_starts(const mr_sort_item *items, uint32_t count, digit d, uint32_t *starts)
{
    memset(starts, 0, (d.mask + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++)
        starts[digit_of(items[i], d)]++;
    for (uint32_t value = 0, total = 0; value <= d.mask; value++) {
        uint32_t here = starts[value];
        starts[value] = total;
        total += here;
    }
}

static unsigned bit_width(uint32_t value)
{
    return 32 - (unsigned)__builtin_clz(value | 1);
}

void mr_sort(const mr_sorter *sorter, uint32_t count, uint32_t *sorted)
{
    if (count <= SHORT_QUEUE) {
        sort_short(sorter->items, count, sorted);
        return;
    }
    uint32_t lowest = UINT32_MAX, highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        lowest = MR_MIN(lowest, sorter->items[i].key);
        highest = MR_MAX(highest, sorter->items[i].key);
    }
    /* Only the bits in which keys differ are sorted, in digits of even width. */
    unsigned bits = bit_width(highest - lowest);
    unsigned widest = MR_MIN(MR_MAX(bit_width(count), NARROW_DIGIT), WIDE_DIGIT);
    unsigned rounds = (bits + widest - 1) / widest;
    unsigned width = (bits + rounds - 1) / rounds;

    uint32_t starts[1 << WIDE_DIGIT];
    mr_sort_item *from = sorter->items, *to = sorter->spare;
    digit d = {lowest, 0, (1U << width) - 1};
    for (; rounds > 1; rounds--, d.shift += width) {
        find_starts(from, count, d, starts);
        for (uint32_t i = 0; i < count; i++)
            to[starts[digit_of(from[i], d)]++] = from[i];
        mr_sort_item *emptied = from;
        from = to;
        to = emptied;
    }
    find_starts(from, count, d, starts);
    for (uint32_t i = 0; i < count; i++)
        sorted[starts[digit_of(from[i], d)]++] = from[i].slot;
}
