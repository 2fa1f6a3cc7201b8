#include "util/radix_sort.h"

#include "util/column.h"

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

typedef int32_t four __attribute__((vector_size(4 * sizeof(int32_t))));

/* Counts the items before each one, for four at a time: quadratic, but with no branch that depends
 * on the keys. These are shifted into the signed range, which is all that SSE2 compares. */
static void sort_short(const mr_sort_item *items, uint32_t count, uint32_t *sorted)
{
    four keys[SHORT_QUEUE + 4];
    for (uint32_t i = 0; i < count; i++)
        keys[i] = (four){0} + (int32_t)(items[i].key ^ 1U << 31);
    for (uint32_t i = 0; i < 4; i++)
        keys[count + i] = (four){0} + INT32_MAX;
    for (uint32_t first = 0; first < count; first += 4) {
        const four *k = &keys[first];
        four own = {k[0][0], k[1][0], k[2][0], k[3][0]};
        /* A comparison gives -1 for true. Of equal keys, the earlier goes first. */
        four places = (int32_t)first - ((k[0] == own) & (four){0, -1, -1, -1}) -
                      ((k[1] == own) & (four){0, 0, -1, -1}) -
                      ((k[2] == own) & (four){0, 0, 0, -1});
        for (const four *key = keys; key < k; key += 4)
            places += (key[0] > own) + (key[1] > own) + (key[2] > own) + (key[3] > own);
        for (const four *key = k; key < keys + count; key += 4)
            places -= (key[0] < own) + (key[1] < own) + (key[2] < own) + (key[3] < own);
        for (uint32_t lane = 0; lane < 4 && first + lane < count; lane++)
            sorted[places[lane]] = items[first + lane].slot;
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
