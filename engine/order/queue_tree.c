#include "engine/order/queue_tree.h"

#include "util/array.h"

#include <stdlib.h>

/* Jobs that name no queue compete directly under root. No job can give this name itself. */
#define UNNAMED_QUEUE MR_ROOT_QUEUE "."

int mr_queue_tree_init(mr_queue_tree *tree, const mr_rules *rules, mr_error *err)
{
    *tree = (mr_queue_tree){.rules = rules};
    if (MR_RESERVE(tree->queues, tree->capacity, 1, err) < 0)
        return -1;
    tree->queues[0] = (mr_tree_queue){
        .parent = MR_NONE, .node = MR_NONE, .rule = mr_rules_queue_entry(rules, "", 0)};
    return 0;
}

void mr_queue_tree_clear(mr_queue_tree *tree)
{
    mr_symbols_clear(&tree->names);
    free(tree->queues);
}

/* Adds a queue and its ancestors. Only where no queues are configured can a name be deeper than
 * the limit, and its further ancestors are then left out. */
static uint32_t add(mr_queue_tree *tree, const char *name, size_t length, int depth)
{
    uint32_t queue = length ? mr_symbols_find_bytes(&tree->names, name, length) : 0;
    if (queue != MR_NONE)
        return queue;
    size_t parent_length = depth < MR_QUEUE_DEPTH_MAX ? mr_parent_queue_length(name, length) : 0;
    uint32_t parent = add(tree, name, parent_length, depth + 1);
    if (parent == MR_NONE ||
        MR_RESERVE(tree->queues, tree->capacity, mr_symbols_end(&tree->names) + 1, NULL) < 0 ||
        (queue = mr_symbols_add_bytes(&tree->names, name, length)) == MR_NONE)
        return MR_NONE;
    tree->queues[queue] = (mr_tree_queue){
        .parent = parent, .node = MR_NONE, .rule = mr_rules_queue_entry(tree->rules, name, length)};
    return queue;
}

static bool is_below(const mr_queue_tree *tree, uint32_t queue, uint32_t ancestor)
{
    while (queue != MR_NONE && (queue = tree->queues[queue].parent) != ancestor)
        continue;
    return queue != MR_NONE;
}

static int check_leaf(const mr_queue_tree *tree, uint32_t queue, uint32_t vacated, mr_error *err)
{
    const mr_tree_queue *entry = &tree->queues[queue];
    const char *name = mr_symbols_text(&tree->names, queue);
    if (entry->rule->child)
        return mr_fail(err, MR_EINVAL,
                       "queue '%.150s' has children, such as '%.150s': a job must name a leaf",
                       name, entry->rule->child);
    if (entry->parent == 0)
        return mr_fail(err, MR_EINVAL, "queue 'root' is not a leaf: name one below it, or none");
    if (entry->jobs_below > (uint32_t)is_below(tree, vacated, queue))
        return mr_fail(err, MR_EINVAL,
                       "queue '%.150s' has children that other jobs are in: a job must name a leaf",
                       name);
    for (uint32_t above = entry->parent; above; above = tree->queues[above].parent) {
        if (tree->queues[above].jobs > (uint32_t)(above == vacated))
            return mr_fail(err, MR_EINVAL,
                           "queue '%.150s' is below '%.150s', which holds jobs and so must stay a "
                           "leaf: name another queue",
                           name, mr_symbols_text(&tree->names, above));
    }
    return 0;
}

static const char *name_or_default(const mr_queue_tree *tree, const char *name)
{
    return !*name && mr_rules_have_queues(tree->rules) ? UNNAMED_QUEUE : name;
}

uint32_t mr_queue_tree_admit(mr_queue_tree *tree, const char *name, uint32_t vacated, mr_error *err)
{
    bool is_checked = *name && mr_rules_have_queues(tree->rules);
    if (is_checked && mr_check_queue_name(name, err) < 0)
        return MR_NONE;
    name = name_or_default(tree, name);
    uint32_t queue = add(tree, name, strlen(name), 1);
    if (queue == MR_NONE)
        (void)mr_fail_memory(err);
    else if (is_checked && check_leaf(tree, queue, vacated, err) < 0)
        return MR_NONE;
    return queue;
}

uint32_t mr_queue_tree_find(const mr_queue_tree *tree, const char *name)
{
    return mr_symbols_find(&tree->names, name_or_default(tree, name));
}

void mr_queue_tree_count(mr_queue_tree *tree, uint32_t queue, int change)
{
    tree->queues[queue].jobs += (uint32_t)change;
    while ((queue = tree->queues[queue].parent) != MR_NONE)
        tree->queues[queue].jobs_below += (uint32_t)change;
}
