/* Sorts slots by a 32-bit key, in time linear in their number. */
#pragma once

#include "util/error.h"

typedef struct {
    uint32_t key;
    uint32_t slot;
} mr_sort_item;

/* The scratch memory for one sort. The caller fills `items`. */
typedef struct {
    mr_sort_item *items;
    mr_sort_item *spare;
} mr_sorter;

int mr_sorter_grow(mr_sorter *sorter, uint32_t capacity, mr_error *err);
void mr_sorter_clear(mr_sorter *sorter);

/* Writes the slots of the first `count` items to `sorted`, by rising key; equal keys keep their
 * order. Scrambles the items. */
void mr_sort(const mr_sorter *sorter, uint32_t count, uint32_t *sorted);

/* The middle step of a counting sort: turns the count of each key into the place where its items
 * begin. */
static inline void mr_counts_to_starts(uint32_t *counts, size_t keys)
{
    uint32_t total = 0;
    for (size_t key = 0; key < keys; key++) {
        uint32_t here = counts[key];
        counts[key] = total;
        total += here;
    }
}
