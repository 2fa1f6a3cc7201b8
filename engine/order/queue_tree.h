/* The queues that jobs have named: their parents, and how many jobs each holds. This keeps jobs in
 * the leaves. The order among the queues is in take_index.h.
 *
 * A queue's number is the symbol of its name. Number 0 is the top, above "root". */
#pragma once

#include "engine/multifactor/queue_rules.h"
#include "util/intern.h"

typedef struct {
    uint32_t parent;
    uint32_t node;       /* In the take index; MR_NONE while it has no job in or below it. */
    uint32_t jobs;       /* In any state, like the next. */
    uint32_t jobs_below; /* In its descendants. */
    const mr_queue_rule *rule;
} mr_tree_queue;

typedef struct {
    const mr_rules *rules;
    mr_symbols names;
    mr_tree_queue *queues; /* By number. */
    size_t capacity;
} mr_queue_tree;

int mr_queue_tree_init(mr_queue_tree *tree, const mr_rules *rules, mr_error *err);
void mr_queue_tree_clear(mr_queue_tree *tree);

/* Returns the number of the queue for a job whose field `queue` is `name`, or MR_NONE on failure.
 * If the rules have queues, the queue must be a leaf. `vacated` is the queue that the same job is
 * about to leave, or MR_NONE. */
uint32_t mr_queue_tree_admit(mr_queue_tree *tree, const char *name, uint32_t vacated,
                             mr_error *err);
/* Returns the same number again. */
uint32_t mr_queue_tree_find(const mr_queue_tree *tree, const char *name);
/* Counts a job that enters (1) or leaves (-1) the queue. */
void mr_queue_tree_count(mr_queue_tree *tree, uint32_t queue, int change);
