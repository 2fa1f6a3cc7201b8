/* The pending set: the ready rows by priority, overall and in subqueues.
 *
 * A pass sorts the rows into one array, the run, which is also the histogram. A subqueue holds the
 * rows of one tier, partition or application: a cursor at its first remaining row in the run, and a
 * small heap of the rows that have arrived since. Removal from the run only marks the row. So the
 * best row of a subqueue is the better of two known ones.
 *
 * An index is all the subqueues of one kind. They are linked lists through the run, built lazily
 * from the top as far as queries need. No row is linked twice between passes. */
#pragma once

#include "engine/jobs/rows.h"
#include "engine/order/slurm_order.h"
#include "engine/order/submit_order.h"

#include <moonrank/engine.h>

typedef enum { MR_BY_NOTHING, MR_BY_TIER, MR_BY_PARTITION, MR_BY_APPLICATION, MR_BY_COUNT } mr_by;

/* Where a row is. MR_EXPECTED is a ready row that has not been inserted yet. */
enum { MR_ABSENT, MR_IN_RUN, MR_IN_HEAP, MR_EXPECTED };

typedef struct {
    uint32_t priority;
    uint32_t row;
} mr_arrival;

/* A position is an index into the run. */
typedef struct {
    uint32_t cursor; /* A position, or MR_NONE if no linked row is left. */
    uint32_t last;   /* The last position linked, or MR_NONE. */
    mr_arrival *heap;
    uint32_t heap_count;
    bool is_unsifted; /* The newest arrival is not sifted yet, in case it is the next to leave. */
    size_t heap_capacity;
} mr_subqueue;

typedef struct {
    uint32_t *next;       /* By position: the next one of the same subqueue, or MR_NONE so far. */
    uint32_t linked;      /* The positions below this have been linked. */
    uint32_t *heap_index; /* By row. */
    mr_subqueue *subqueues;
    size_t count;
    size_t capacity;
    bool in_use; /* An index is maintained only after its first query. */
} mr_order_index;

typedef struct {
    const mr_jobs *jobs;
    const mr_rows *rows;
    const mr_partitions *partitions;
    mr_submit_order *fifo;
    mr_sorter sorter;
    uint32_t *run;
    uint32_t run_length; /* Removed rows included. */
    uint32_t *scratch;   /* A cell for each row. */
    uint8_t *where;      /* By row. */
    mr_order_index indexes[MR_BY_COUNT];
    uint64_t rebuilds;
    mr_slurm_order *slurm; /* NULL, like the next, unless the engine follows Slurm. */
    uint32_t *slurm_run;   /* The ready rows in Slurm's order, as of the last query. */
} mr_order;

int mr_order_grow(mr_order *order, uint32_t capacity, mr_error *err);
int mr_order_add_subqueues(mr_order *order, mr_by by, size_t count, mr_error *err);
void mr_order_clear(mr_order *order);

/* Marks a row that has become ready. Once scored, it is inserted by one of the next two calls. */
static inline void mr_order_expect(mr_order *order, uint32_t row)
{
    order->where[row] = MR_EXPECTED;
}

/* Inserts the expected rows of the `count` jobs: into the heaps if they are few, and else by a
 * rebuild, if that is allowed or memory is short. Every ready row must be scored. */
void mr_order_admit(mr_order *order, const uint32_t *slots, uint32_t count, bool may_rebuild);
/* Sorts every ready row into the run, and empties the heaps. O(pending jobs). */
void mr_order_rebuild(mr_order *order);
/* Removes a row that is no longer ready, or is about to change. */
void mr_order_remove(mr_order *order, uint32_t row);

/* Whether ready row `a` goes before `b` when their priorities are equal. */
bool mr_order_wins_tie(const mr_order *order, uint32_t a, uint32_t b);

/* Returns an index, which is maintained from now on. */
mr_order_index *mr_order_get_index(mr_order *order, mr_by by);
/* These return a subqueue's first remaining position, or the first after `position`; MR_NONE if
 * there is none. The index must be in use and have that subqueue. O(1), amortised. */
uint32_t mr_order_first(mr_order *order, mr_by by, uint32_t subqueue);
uint32_t mr_order_after(mr_order *order, mr_by by, uint32_t subqueue, uint32_t position);
/* Returns the row of highest priority in subqueue `key`, or MR_NONE. O(1), amortised. */
uint32_t mr_order_best(mr_order *order, mr_by by, uint32_t key);
/* As mr_histogram, for one subqueue. */
size_t mr_order_histogram(mr_order *order, mr_by by, uint32_t key, mr_bucket *buckets,
                          size_t capacity);
/* Moves any rows that have arrived into the run, which then counts as rebuilt. */
void mr_order_absorb(mr_order *order);
