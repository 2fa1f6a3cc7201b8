/* The take index: finds the best ready row under a queue tree, or the best that fits a worker.
 *
 * An engine has one only if its rules have queues, or once a take has had to pass over a job. It is
 * one binary tree with three kinds of node:
 *
 *   group   A leaf: the rows of one queue that agree in every dimension. The ready ones form a
 * heap. queue   Has one child, and applies the queue's offset and fence to that child's best row.
 *   branch  Splits the groups and child queues of a queue at the first bit in which they differ.
 *           The bits of the dimensions are interleaved, so similar groups end up close together.
 *
 * Every node knows the best ready row below it, and the least amount in each dimension. So a change
 * updates one path, and a search skips what cannot fit or cannot win.
 *
 * A job is in its groups from its submission to its end, so only a submission needs memory. A pass
 * changes every priority: it marks the index stale, and the next query refills the heaps. */
#pragma once

#include "engine/order/dimensions.h"
#include "engine/order/queue_tree.h"
#include "engine/order/row_heap.h"

enum { MR_TOP_NODE, MR_UPCOMING_ROWS = 8 };

typedef enum { MR_GROUP_NODE, MR_QUEUE_NODE, MR_BRANCH_NODE } mr_index_node_kind;
typedef enum { MR_UNMARKED, MR_ABOVE_WANTED, MR_WANTED } mr_node_mark;

typedef struct {
    _Alignas(MR_CACHE_LINE) mr_row_key best; /* As the node shows it to its parent. */
    int64_t offset;                          /* Of a queue. */
    uint32_t parent;                         /* Of a free node: the next free one. */
    uint32_t children[2];                    /* A queue has only the first. */
    uint32_t queue;                          /* The number of a queue, or of a group's queue. */
    uint32_t rows;                           /* Of a group, in any state. */
    uint16_t bit;                            /* Of a branch. */
    uint8_t kind;
    bool fence;     /* Of a queue. */
    bool has_fence; /* Some ready row below it is behind a fence at or below it. */
    uint8_t mark;   /* During a search for some queues only. */
} mr_index_node;

/* How far the path of a row that may soon be taken has been prefetched. */
typedef struct {
    uint32_t from; /* The node before or, at first, the row. */
    uint32_t node;
} mr_upcoming_row;

typedef struct mr_take_index {
    mr_dimensions dimensions;
    mr_queue_tree tree;
    mr_symbols accounts; /* Its own numbers, since the engine may renumber its symbols. */
    size_t names_max;    /* With more queues and accounts than this, it is built anew. */
    mr_row_heaps heaps;
    uint32_t row_capacity;
    bool is_stale;
    uint32_t *numbers; /* Scratch memory for the name filters of a search. */
    size_t number_capacity;

    mr_index_node *nodes;
    double *least; /* By node, then by dimension. */
    uint32_t node_end;
    uint32_t node_capacity;
    uint32_t free_node;
    uint32_t free_count;

    mr_upcoming_row upcoming[MR_UPCOMING_ROWS]; /* The newest first. */
} mr_take_index;

static inline double *mr_least_of(const mr_take_index *index, uint32_t node)
{
    return index->least + (size_t)node * index->dimensions.count;
}

/* Returns the key that a queue's node shows for the best row within it. */
static inline mr_row_key mr_key_shown_by(const mr_index_node *queue, mr_row_key key)
{
    if (key.row != MR_NONE)
        key.priority = mr_queue_shows(queue->offset, queue->fence, key.priority);
    return key;
}

/* ---- The shape of the tree: take_index_nodes.c ----------------------------------------------- */

/* Reserves the nodes for a job of that many rows in that queue. */
int mr_index_reserve_nodes(mr_take_index *index, uint32_t queue, uint32_t rows, mr_error *err);
/* Counts one more row in the group that has these amounts, and returns the group. */
uint32_t mr_index_join_group(mr_take_index *index, uint32_t queue, const double *amounts);
/* Counts one row less. A group with no rows is removed, and so is a queue with no groups. */
void mr_index_leave_group(mr_take_index *index, uint32_t group);
/* Sets the best row of a group, and updates the path above it. Returns the row that is now best a
 * few branches below the end of that path, which may soon be taken, or MR_NONE. */
uint32_t mr_index_set_best(mr_take_index *index, uint32_t group, uint32_t row);
/* Recomputes every node from the `best.row` of the groups. */
void mr_index_recompute(mr_take_index *index);

/* ---- Following the engine: take_index.c ------------------------------------------------------ */

/* Builds an index of the engine's jobs under its present rules. On failure: NULL. */
mr_take_index *mr_take_index_new(mr_engine *engine, const mr_dimensions *dimensions, mr_error *err);
/* The same for the jobs, staged or not, whose slots are marked in `included`. */
mr_take_index *mr_take_index_of_slots(mr_engine *engine, const mr_dimensions *dimensions,
                                      const bool *included, mr_error *err);
void mr_take_index_free(mr_take_index *index); /* Accepts NULL. */
/* Builds the index that the engine needs under rules that have just been applied. `*index` is NULL
 * if it needs none. Fails if a job is not in a leaf. */
int mr_take_index_for_rules(mr_engine *engine, mr_take_index **index, mr_error *err);
/* Replaces the engine's index with `index`, which may be NULL. */
void mr_take_index_install(mr_engine *engine, mr_take_index *index);

/* The rest need an engine that has an index. */

/* Checks the queue of the job staged in `slot`, and reserves what it will need. `replaced` is the
 * slot of the job that it replaces, or MR_NONE. */
int mr_take_index_prepare(mr_engine *engine, uint32_t slot, uint32_t replaced, mr_error *err);
/* Call this just before a job's state changes. */
void mr_take_index_move(mr_engine *engine, uint32_t slot, mr_state from, mr_state to);
/* Call this just before mr_order_admit, with the same slots. */
void mr_take_index_admit(mr_engine *engine, const uint32_t *slots, uint32_t count);
/* Refills the heaps if they are stale. The engine's order must be up to date. */
void mr_take_index_refresh(mr_engine *engine);
/* Lists the ready rows of `partition` (MR_NONE: all) in the order in which the tree would drain.
 * Returns their number. O(rows log groups). */
uint32_t mr_take_index_drain(mr_engine *engine, uint32_t partition, uint32_t *rows);

/* ---- Searching: take_index_search.c ---------------------------------------------------------- */

/* The partitions or accounts that a search admits, by number. */
typedef struct {
    uint32_t dimension;
    const uint32_t *numbers;
    size_t count;
} mr_name_filter;

typedef struct {
    uint32_t dimension;
    double most;
} mr_amount_filter;

typedef struct {
    mr_name_filter names[2];
    size_t name_count;
    mr_amount_filter amounts[MR_INDEX_DIMENSIONS_MAX];
    size_t amount_count;
    const char *queues; /* A comma-separated list, or NULL for all. */
} mr_index_query;

/* Returns the row that would be best if only the rows that match were ready, or MR_NONE. The index
 * must not be stale. */
uint32_t mr_take_index_search(mr_take_index *index, const mr_index_query *query);
/* Returns the best row of `partition` (MR_NONE: of all) in an engine whose rules have queues. */
uint32_t mr_take_index_best(mr_engine *engine, uint32_t partition);
