#include "engine/order/bypass_counts.h"

#include "engine/jobs/states.h"
#include "engine/site_factors/cluster_state.h"
#include "util/column.h"
#include "util/hash.h"

#include <stdlib.h>

typedef struct {
    uint32_t left;
    uint32_t right;
    int32_t deferred; /* It has yet to be added to this row and to all below it. */
    bool is_in_treap;
} node;

typedef struct mr_bypass_counts {
    int64_t *counts;   /* By slot, without what is deferred. */
    node *nodes;       /* By row. */
    uint32_t *scratch; /* A cell for each row. */
    uint32_t root;
    bool is_built;
    uint32_t epoch;        /* Of the symbols by which the treap is ordered. */
    uint32_t last_started; /* A row, or MR_NONE if a job has been staged since. */
} mr_bypass_counts;

/* ---- Memory --------------------------------------------------------------------------------- */

static bool are_needed(const mr_engine *engine)
{
    return !engine->factors->cluster_state &&
           mr_has_need(mr_rules_needs(engine->rules), MR_NEED_BYPASSED);
}

int mr_bypass_counts_grow(mr_engine *engine, uint32_t capacity, mr_error *err)
{
    mr_bypass_counts *all = engine->bypass_counts;
    if (MR_GROW_ZEROED(all->counts, capacity, err) < 0 ||
        MR_GROW_ZEROED(all->nodes, capacity, err) < 0)
        return -1;
    return MR_GROW(all->scratch, capacity, err);
}

int mr_bypass_counts_open(mr_engine *engine, mr_error *err)
{
    if (engine->bypass_counts || !are_needed(engine))
        return 0;
    if (!(engine->bypass_counts = calloc(1, sizeof *engine->bypass_counts)))
        return mr_fail_memory(err);
    return mr_bypass_counts_grow(engine, engine->jobs.capacity, err);
}

void mr_bypass_counts_free(mr_bypass_counts *counts)
{
    if (!counts)
        return;
    mr_column_free(counts->counts);
    mr_column_free(counts->nodes);
    mr_column_free(counts->scratch);
    free(counts);
}

void mr_bypass_counts_drop_unneeded(mr_engine *engine)
{
    if (are_needed(engine))
        return;
    mr_bypass_counts_free(engine->bypass_counts);
    engine->bypass_counts = NULL;
}

/* ---- The order of the treap ----------------------------------------------------------------- */

/* A place in the order. With the row MR_NONE, it is ahead of its whole group. */
typedef struct {
    uint64_t group; /* The partition and the queue. */
    uint32_t priority;
    uint32_t row;
} place;

static uint32_t symbol_of(const mr_engine *engine, mr_text column, uint32_t row)
{
    if (column == MR_TEXT_QUEUE && !engine->has_queue_tree)
        return 0;
    uint32_t slot = column == MR_TEXT_QUEUE ? mr_rows_job(&engine->rows, row) : row;
    return engine->jobs.texts[column].symbols[slot];
}

static place place_of(const mr_engine *engine, uint32_t row)
{
    uint64_t partition = symbol_of(engine, MR_TEXT_PARTITION, row);
    return (place){partition << 32 | symbol_of(engine, MR_TEXT_QUEUE, row),
                   engine->rows.priority[row], row};
}

static bool is_ahead_of(const mr_engine *engine, uint32_t row, place other)
{
    place own = place_of(engine, row);
    if (own.group != other.group)
        return own.group < other.group;
    if (other.row == MR_NONE || other.row == row)
        return false;
    return own.priority != other.priority ? own.priority > other.priority
                                          : mr_order_wins_tie(&engine->order, row, other.row);
}

/* A heavier row is nearer the root. The weights are as good as random, which balances the treap. */
static uint64_t weight_of(uint32_t row)
{
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    return mr_hash_mix(mr_hash_mix(row + UINT64_C(1), odd), odd);
}

/* Garbage collection renumbers the symbols, and changes this sum when it does. */
static uint32_t epoch_of(const mr_engine *engine)
{
    return engine->jobs.texts[MR_TEXT_PARTITION].epoch + engine->jobs.texts[MR_TEXT_QUEUE].epoch;
}

/* ---- The treap ------------------------------------------------------------------------------ */

static void defer(mr_bypass_counts *all, uint32_t subtree, int32_t amount)
{
    if (subtree != MR_NONE)
        all->nodes[subtree].deferred += amount;
}

/* Adds a node's deferred amount to its own job, and hands it to its children. */
static node *push_down(const mr_engine *engine, uint32_t row)
{
    mr_bypass_counts *all = engine->bypass_counts;
    node *at = &all->nodes[row];
    if (at->deferred) {
        all->counts[mr_rows_job(&engine->rows, row)] += at->deferred;
        defer(all, at->left, at->deferred);
        defer(all, at->right, at->deferred);
        at->deferred = 0;
    }
    return at;
}

void mr_bypass_counts_flush(const mr_engine *engine)
{
    mr_bypass_counts *all = engine->bypass_counts;
    uint32_t *stack = all->scratch, count = 0;
    if (all->is_built && all->root != MR_NONE)
        stack[count++] = all->root;
    while (count) {
        node *at = push_down(engine, stack[--count]);
        at->is_in_treap = false;
        if (at->left != MR_NONE)
            stack[count++] = at->left;
        if (at->right != MR_NONE)
            stack[count++] = at->right;
    }
    all->is_built = false;
}

/* Returns whether there is a treap. One whose order no longer holds is emptied first. */
static bool has_treap(const mr_engine *engine)
{
    if (engine->bypass_counts->epoch != epoch_of(engine))
        mr_bypass_counts_flush(engine);
    return engine->bypass_counts->is_built;
}

/* Returns the link that leads to `row` or, for a new row, to the subtree that it must go above.
 * Nothing is deferred above that link afterwards. */
static uint32_t *find_link(const mr_engine *engine, uint32_t row)
{
    mr_bypass_counts *all = engine->bypass_counts;
    bool is_new = !all->nodes[row].is_in_treap;
    place wanted = place_of(engine, row);
    uint32_t *link = &all->root;
    while (*link != MR_NONE && (is_new ? weight_of(*link) >= weight_of(row) : *link != row)) {
        node *at = push_down(engine, *link);
        link = is_ahead_of(engine, *link, wanted) ? &at->right : &at->left;
    }
    return link;
}

static void insert(mr_engine *engine, uint32_t row)
{
    uint32_t *link = find_link(engine, row), rest = *link;
    node *added = &engine->bypass_counts->nodes[row];
    *added = (node){.is_in_treap = true};
    *link = row;
    place own = place_of(engine, row);
    uint32_t *ahead = &added->left, *behind = &added->right;
    while (rest != MR_NONE) {
        node *at = push_down(engine, rest);
        if (is_ahead_of(engine, rest, own)) {
            *ahead = rest;
            rest = *(ahead = &at->right);
        } else {
            *behind = rest;
            rest = *(behind = &at->left);
        }
    }
    *ahead = *behind = MR_NONE;
}

static void erase(mr_engine *engine, uint32_t row)
{
    uint32_t *link = find_link(engine, row);
    node *old = push_down(engine, row);
    uint32_t left = old->left, right = old->right;
    old->is_in_treap = false;
    while (left != MR_NONE && right != MR_NONE) {
        if (weight_of(left) >= weight_of(right)) {
            *link = left;
            left = *(link = &push_down(engine, left)->right);
        } else {
            *link = right;
            right = *(link = &push_down(engine, right)->left);
        }
    }
    *link = left != MR_NONE ? left : right;
}

static void sort_by(mr_engine *engine, mr_text column, uint32_t *rows, uint32_t count)
{
    const mr_sorter *sorter = &engine->order.sorter;
    for (uint32_t i = 0; i < count; i++)
        sorter->items[i] = (mr_sort_item){symbol_of(engine, column, rows[i]), rows[i]};
    mr_sort(sorter, count, rows);
}

/* Links rows that are in order. The front of `rows` serves as the stack of the rightmost path. */
static void link_in_order(mr_bypass_counts *all, uint32_t *rows, uint32_t count)
{
    uint32_t depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i], below = MR_NONE;
        while (depth && weight_of(rows[depth - 1]) < weight_of(row))
            below = rows[--depth];
        all->nodes[row] = (node){below, MR_NONE, .is_in_treap = true};
        if (depth)
            all->nodes[rows[depth - 1]].right = row;
        rows[depth++] = row;
    }
    all->root = count ? rows[0] : MR_NONE;
}

/* The engine's order is left as it is, because the host may be in the middle of a walk. */
static void build(mr_engine *engine)
{
    mr_bypass_counts *all = engine->bypass_counts;
    const mr_order *order = &engine->order;
    uint32_t count = 0;
    for (uint32_t i = 0; i < order->run_length; i++) {
        if (order->where[order->run[i]] == MR_IN_RUN)
            all->scratch[count++] = order->run[i];
    }
    if (engine->has_queue_tree)
        sort_by(engine, MR_TEXT_QUEUE, all->scratch, count);
    sort_by(engine, MR_TEXT_PARTITION, all->scratch, count);
    link_in_order(all, all->scratch, count);
    all->is_built = true;
    all->epoch = epoch_of(engine);
    const mr_subqueue *arrivals = &order->indexes[MR_BY_NOTHING].subqueues[0];
    for (uint32_t i = 0; i < arrivals->heap_count; i++)
        insert(engine, arrivals->heap[i].row);
}

static void add_to_all_ahead(mr_engine *engine, place end, int32_t amount)
{
    mr_bypass_counts *all = engine->bypass_counts;
    for (uint32_t row = all->root; row != MR_NONE;) {
        const node *at = &all->nodes[row];
        bool is_ahead = is_ahead_of(engine, row, end);
        if (is_ahead) {
            all->counts[mr_rows_job(&engine->rows, row)] += amount;
            defer(all, at->left, amount);
        }
        row = is_ahead ? at->right : at->left;
    }
}

static void add_to_group_ahead(mr_engine *engine, place end, int32_t amount)
{
    add_to_all_ahead(engine, end, amount);
    add_to_all_ahead(engine, (place){end.group, 0, MR_NONE}, -amount);
}

/* ---- Following the engine ------------------------------------------------------------------- */

int64_t mr_bypass_counts_get(const void *host, const mr_jobs *jobs, uint32_t slot)
{
    const mr_engine *engine = host;
    const mr_bypass_counts *all = engine->bypass_counts;
    bool may_be_deferred = has_treap(engine) && mr_jobs_state(jobs, slot) == MR_READY;
    for (uint32_t row = slot; may_be_deferred && row != MR_NONE; row = engine->rows.next[row]) {
        if (all->nodes[row].is_in_treap)
            push_down(engine, *find_link(engine, row));
    }
    return all->counts[slot];
}

void mr_bypass_counts_set(mr_engine *engine, uint32_t slot, int64_t count)
{
    engine->bypass_counts->counts[slot] = count;
}

void mr_bypass_counts_inherit(mr_engine *engine, const mr_staged_job *staged)
{
    uint32_t old = staged->replaced;
    engine->bypass_counts->last_started = MR_NONE;
    bool inherits = old != MR_NONE && mr_is_pending(mr_jobs_state(&engine->jobs, old));
    mr_bypass_counts_set(engine, staged->slot,
                         inherits ? mr_bypass_counts_get(engine, &engine->jobs, old) : 0);
}

void mr_bypass_counts_add_start(mr_engine *engine, uint32_t row)
{
    mr_engine_catch_up_order(engine);
    engine->bypass_counts->last_started = row;
    if (!has_treap(engine)) {
        uint32_t partition = symbol_of(engine, MR_TEXT_PARTITION, row);
        if (mr_order_best(&engine->order, MR_BY_PARTITION, partition) == row)
            return;
        build(engine);
    }
    add_to_group_ahead(engine, place_of(engine, row), 1);
}

void mr_bypass_counts_undo_start(mr_engine *engine, uint32_t row, uint32_t priority)
{
    if (has_treap(engine))
        add_to_group_ahead(engine, (place){place_of(engine, row).group, priority, row}, -1);
}

void mr_bypass_counts_undo_start_of(mr_engine *engine, uint32_t slot)
{
    uint32_t row = engine->bypass_counts->last_started;
    if (row == MR_NONE || mr_rows_job(&engine->rows, row) != slot)
        return;
    mr_transition(engine, slot, MR_READY);
    mr_bypass_counts_undo_start(engine, row, engine->rows.priority[row]);
}

void mr_bypass_counts_remove(mr_engine *engine, uint32_t slot)
{
    for (uint32_t row = slot; has_treap(engine) && row != MR_NONE; row = engine->rows.next[row]) {
        if (engine->bypass_counts->nodes[row].is_in_treap)
            erase(engine, row);
    }
}

void mr_bypass_counts_admit(mr_engine *engine, const uint32_t *slots, uint32_t count)
{
    for (uint32_t i = 0; i < count && has_treap(engine); i++) {
        if (mr_jobs_state(&engine->jobs, slots[i]) != MR_READY)
            continue;
        for (uint32_t row = slots[i]; row != MR_NONE; row = engine->rows.next[row]) {
            if (!engine->bypass_counts->nodes[row].is_in_treap)
                insert(engine, row);
        }
    }
}
