/* The pending jobs in FIFO order: by submit time, then id. A stable sort of this list by priority
 * breaks ties correctly at no extra cost.
 *
 * Jobs mostly arrive in that order. Those that do not are appended as an unsorted tail, and those
 * that leave become gaps, until the list is next compacted. */
#pragma once

#include "engine/jobs/store.h"
#include "util/radix_sort.h"

typedef struct {
    const mr_jobs *jobs;
    uint32_t *slots;    /* MR_NONE in a gap, which the last one never is. */
    uint32_t *position; /* By slot: its index in `slots`. */
    uint32_t count;
    uint32_t capacity;
    uint32_t in_order; /* How many at the front are known to be in order. */
    uint32_t gaps;
    uint32_t bookmark; /* An index that keeps its meaning when gaps are closed. */
} mr_submit_order;

int mr_submit_order_grow(mr_submit_order *fifo, uint32_t capacity, mr_error *err);
void mr_submit_order_clear(mr_submit_order *fifo);

void mr_submit_order_add(mr_submit_order *fifo, uint32_t slot);
void mr_submit_order_remove(mr_submit_order *fifo, uint32_t slot);
/* Closes the gaps and sorts the tail into place. It is O(1) if there are neither. */
void mr_submit_order_compact(mr_submit_order *fifo, const mr_sorter *sorter);

/* Returns the latest submit time in the list, or infinity while it has an unsorted tail. */
double mr_submit_order_bound(const mr_submit_order *fifo);
/* Whether job `a` goes before job `b`. Both must be in the list. */
bool mr_submit_order_before(const mr_submit_order *fifo, uint32_t a, uint32_t b);

static inline bool mr_submit_order_is_last(const mr_submit_order *fifo, uint32_t slot)
{
    return fifo->in_order == fifo->count && fifo->position[slot] + 1 == fifo->count;
}
