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

/* What one look at the items tells. */
typedef struct {
    unsigned key_bits;  /* So many low bits hold all that differs between the keys. */
    unsigned slot_bits; /* So many hold any of the slots. */
} survey;

/* Also counts the items by the lowest `width` bits of their keys. */
static survey survey_items(const mr_sort_item *items, uint32_t count, unsigned width,
                           uint32_t *counts)
{
    uint32_t varying = 0, slots = 0, mask = (1U << width) - 1, first = items[0].key;
    memset(counts, 0, (mask + 1) * sizeof *counts);
    for (const mr_sort_item *item = items; item < items + count; item++) {
        varying |= item->key ^ first;
        slots |= item->slot;
        counts[item->key & mask]++;
    }
    return (survey){bit_width(varying), bit_width(slots)};
}

/* The state between two rounds. Each round counts the next one's digits as it moves the items. */
typedef struct {
    uint32_t count;
    unsigned width;
    uint32_t mask;
    uint32_t *starts;
    uint32_t *next_counts;
} sort_round;

static sort_round next_round(sort_round r)
{
    mr_counts_to_starts(r.next_counts, r.mask + 1);
    memset(r.starts, 0, (r.mask + 1) * sizeof *r.starts);
    return (sort_round){r.count, r.width, r.mask, r.next_counts, r.starts};
}

/* The processor follows only a few dozen streams by itself, and a round writes hundreds. */
static MR_ALWAYS_INLINE void prefetch_next_line(const void *cell)
{
    __builtin_prefetch((const char *)cell + MR_CACHE_LINE, 1);
}

static void move_items(sort_round r, const mr_sort_item *from, mr_sort_item *to)
{
    for (const mr_sort_item *end = from + r.count; from < end; from++) {
        mr_sort_item item = {from->key >> r.width, from->slot};
        mr_sort_item *place = &to[r.starts[from->key & r.mask]++];
        *place = item;
        prefetch_next_line(place);
        r.next_counts[item.key & r.mask]++;
    }
}

static void move_slots(sort_round r, const mr_sort_item *from, uint32_t *to)
{
    for (const mr_sort_item *end = from + r.count; from < end; from++) {
        uint32_t *place = &to[r.starts[from->key & r.mask]++];
        *place = from->slot;
        prefetch_next_line(place);
    }
}

/* The last two rounds, where a slot and its last digit fit in one word: half as much to move. */
static void move_packed(sort_round r, const mr_sort_item *from, uint32_t *packed, uint32_t *to)
{
    for (const mr_sort_item *end = from + r.count; from < end; from++) {
        uint32_t digit = from->key >> r.width & r.mask;
        uint32_t *place = &packed[r.starts[from->key & r.mask]++];
        *place = from->slot << r.width | digit;
        prefetch_next_line(place);
        r.next_counts[digit]++;
    }
    r = next_round(r);
    for (const uint32_t *end = packed + r.count; packed < end; packed++) {
        uint32_t word = *packed, *place = &to[r.starts[word & r.mask]++];
        *place = word >> r.width;
        prefetch_next_line(place);
    }
}

static void sort_long(mr_sort_item *from, mr_sort_item *to, uint32_t count, uint32_t *sorted)
{
    uint32_t tables[2][1 << WIDE_DIGIT];
    unsigned widest = MR_MIN(bit_width(count), WIDE_DIGIT);
    survey found = survey_items(from, count, widest, tables[1]);
    unsigned rounds = (found.key_bits + widest - 1) / widest;
    unsigned width = (found.key_bits + rounds - 1) / rounds;
    sort_round r = {count, width, (1U << width) - 1, tables[0], tables[1]};
    for (uint32_t digit = r.mask + 1; digit < 1U << widest; digit++)
        r.next_counts[digit & r.mask] += r.next_counts[digit];
    bool may_pack = rounds > 1 && found.slot_bits + width <= 32;
    for (r = next_round(r); rounds > (may_pack ? 2 : 1); rounds--, r = next_round(r)) {
        move_items(r, from, to);
        mr_sort_item *emptied = from;
        from = to;
        to = emptied;
    }
    if (may_pack)
        move_packed(r, from, (uint32_t *)to, sorted);
    else
        move_slots(r, from, sorted);
}

void mr_sort(const mr_sorter *sorter, uint32_t count, uint32_t *sorted)
{
    if (count <= SHORT_QUEUE)
        sort_short(sorter->items, count, sorted);
    else
        sort_long(sorter->items, sorter->spare, count, sorted);
}
