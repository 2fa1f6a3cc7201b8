#include "engine/order/row_heap.h"

void mr_row_heaps_set_key(const mr_row_heaps *heaps, uint32_t row)
{
    const mr_order *order = heaps->order;
    mr_heap_entry *entry = &heaps->entries[row];
    entry->tier = order->partitions->tier[order->jobs->texts[MR_TEXT_PARTITION].symbols[row]];
    entry->priority = order->rows->priority[row];
    entry->submit = (mr_time)order->jobs->numbers[MR_NUMBER_SUBMIT][mr_rows_job(order->rows, row)];
}

/* Makes the worse of two heaps the first child of the better, and returns the better. */
static uint32_t meld(const mr_row_heaps *heaps, uint32_t a, uint32_t b)
{
    if (a == MR_NONE || b == MR_NONE)
        return a == MR_NONE ? b : a;
    mr_heap_entry *entries = heaps->entries;
    const mr_row_key key_a = mr_row_key_of(heaps, a), key_b = mr_row_key_of(heaps, b);
    bool a_wins = mr_row_key_before(heaps, &key_a, &key_b);
    uint32_t winner = a_wins ? a : b, loser = a_wins ? b : a;
    uint32_t sibling = entries[loser].sibling = entries[winner].child;
    if (sibling != MR_NONE)
        entries[sibling].previous = loser;
    entries[loser].previous = winner;
    entries[winner].child = loser;
    return winner;
}

/* Melds a list of siblings in pairs from the front, and then the pairs from the back. */
static uint32_t meld_siblings(const mr_row_heaps *heaps, uint32_t first)
{
    mr_heap_entry *entries = heaps->entries;
    uint32_t pairs = MR_NONE, best = MR_NONE;
    while (first != MR_NONE) {
        uint32_t second = entries[first].sibling;
        uint32_t rest = second == MR_NONE ? MR_NONE : entries[second].sibling;
        uint32_t pair = meld(heaps, first, second);
        entries[pair].sibling = pairs;
        pairs = pair;
        first = rest;
    }
    for (uint32_t rest; pairs != MR_NONE; pairs = rest) {
        rest = entries[pairs].sibling;
        best = meld(heaps, best, pairs);
    }
    return best;
}

uint32_t mr_row_heap_insert(const mr_row_heaps *heaps, uint32_t best, uint32_t row)
{
    heaps->entries[row].child = MR_NONE;
    return meld(heaps, best, row);
}

uint32_t mr_row_heap_remove(const mr_row_heaps *heaps, uint32_t best, uint32_t row)
{
    mr_heap_entry *entries = heaps->entries;
    uint32_t children = meld_siblings(heaps, entries[row].child);
    if (row == best)
        return children;
    uint32_t previous = entries[row].previous, sibling = entries[row].sibling;
    *(entries[previous].child == row ? &entries[previous].child : &entries[previous].sibling) =
        sibling;
    if (sibling != MR_NONE)
        entries[sibling].previous = previous;
    return meld(heaps, best, children);
}
