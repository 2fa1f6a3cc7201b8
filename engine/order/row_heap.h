/* Pairing heaps of ready rows, for the take index. The links are stored by row, so no operation
 * needs memory. Rows that are inserted from worst to best form a plain list, from which the best is
 * removed in O(1). */
#pragma once

#include "engine/order/pending_set.h"

/* What two rows are compared by. */
typedef struct {
    int64_t priority; /* The row's own, or what a queue above it shows. */
    mr_time submit;
    uint32_t tier;
    uint32_t row;
} mr_row_key;

/* Stands for no row, and goes after every other key. */
#define MR_NO_ROW_KEY ((mr_row_key){.priority = INT64_MIN, .row = MR_NONE})

typedef struct {
    mr_time submit;
    uint32_t tier;
    uint32_t priority;
    uint32_t child;
    uint32_t sibling;
    uint32_t previous; /* Its parent if it is the first child, else its sibling before. */
    uint32_t group;    /* The node of the take index whose heap it belongs in. */
} mr_heap_entry;

typedef struct {
    const mr_order *order;
    mr_heap_entry *entries; /* By row. */
} mr_row_heaps;

/* Copies the row's tier, priority and submit time into its entry. */
void mr_row_heaps_set_key(const mr_row_heaps *heaps, uint32_t row);
/* A heap is named by its best row, or by MR_NONE if it is empty. These return the new best row. */
uint32_t mr_row_heap_insert(const mr_row_heaps *heaps, uint32_t best, uint32_t row);
uint32_t mr_row_heap_remove(const mr_row_heaps *heaps, uint32_t best, uint32_t row);

static inline mr_row_key mr_row_key_of(const mr_row_heaps *heaps, uint32_t row)
{
    if (row == MR_NONE)
        return MR_NO_ROW_KEY;
    const mr_heap_entry *entry = &heaps->entries[row];
    return (mr_row_key){entry->priority, entry->submit, entry->tier, row};
}

static inline bool mr_row_key_before(const mr_row_heaps *heaps, const mr_row_key *a,
                                     const mr_row_key *b)
{
    if (a->tier != b->tier)
        return a->tier > b->tier;
    if (a->priority != b->priority)
        return a->priority > b->priority;
    if (a->submit != b->submit)
        return a->submit < b->submit;
    return a->row != b->row && mr_order_wins_tie(heaps->order, a->row, b->row);
}
