#include "engine/sort.h"

#include "engine/column.h"

#include <string.h>

enum {
    SHORT_QUEUE = 40, /* Up to here, clearing a table of counts costs more than it saves. */
    WIDE_DIGIT = 11,  /* Its table of counts, and a line of each bucket, still fit the cache. */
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

static unsigned bit_width(uint32_t value)
{
    return 32 - (unsigned)__builtin_clz(value | 1);
}

/* How many low bits hold all that differs between the keys. */
static unsigned varying_bits(const mr_sort_item *items, uint32_t count)
{
    uint32_t varying = 0;
    for (uint32_t i = 0; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    return bit_width(varying);
}

/* Turns the count of each digit into the place where its items begin. */
static void accumulate(uint32_t *counts, uint32_t mask)
{
    for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
        uint32_t here = counts[digit];
        counts[digit] = total;
        total += here;
    }
}

/* Each round counts the next round's digits as it moves the items. */
static void sort_long(mr_sort_item *from, mr_sort_item *to, uint32_t count, unsigned rounds,
                      unsigned width, uint32_t *sorted)
{
    uint32_t tables[2][1 << WIDE_DIGIT];
    uint32_t *starts = tables[0], *counts = tables[1];
    uint32_t mask = (1U << width) - 1;
    memset(starts, 0, (mask + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++)
        starts[from[i].key & mask]++;
    for (unsigned round = 1; round < rounds; round++) {
        accumulate(starts, mask);
        memset(counts, 0, (mask + 1) * sizeof *counts);
        for (uint32_t i = 0; i < count; i++) {
            mr_sort_item item = {from[i].key >> width, from[i].slot};
            to[starts[from[i].key & mask]++] = item;
            counts[item.key & mask]++;
        }
        mr_sort_item *emptied = from;
        from = to;
        to = emptied;
        counts = starts;
        starts = tables[round % 2];
    }
    accumulate(starts, mask);
    for (uint32_t i = 0; i < count; i++)
        sorted[starts[from[i].key & mask]++] = from[i].slot;
}

void mr_sort(const mr_sorter *sorter, uint32_t count, uint32_t *sorted)
{
    if (count <= SHORT_QUEUE) {
        sort_short(sorter->items, count, sorted);
        return;
    }
    unsigned bits = varying_bits(sorter->items, count);
    unsigned widest = MR_MIN(bit_width(count), WIDE_DIGIT);
    unsigned rounds = (bits + widest - 1) / widest;
    sort_long(sorter->items, sorter->spare, count, rounds, (bits + rounds - 1) / rounds, sorted);
}
