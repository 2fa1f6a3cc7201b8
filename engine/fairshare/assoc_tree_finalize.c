/* Links the associations into a tree, and derives all that usage does not change. */
#include "engine/fairshare/assoc_tree.h"
#include "util/array.h"
#include "util/column.h"

#include <stdlib.h>

/* How many levels of shares are multiplied from the bottom up, as Slurm rounds them. Above that an
 * ancestor's product is reused, so that a very deep tree is not quadratic. */
#define EXACT_LEVELS 32

typedef struct {
    uint32_t first_child;
    uint32_t next_sibling;
    bool reached;
} family;

static int allocate(mr_shares *tree, mr_error *err)
{
    size_t end = mr_symbols_end(&tree->keys);
    if (MR_RESIZE(tree->order, end, err) < 0 || MR_RESIZE(tree->nodes, end, err) < 0 ||
        MR_RESIZE(tree->siblings, end, err) < 0 || MR_RESIZE(tree->factors, end, err) < 0 ||
        MR_RESIZE(tree->priority_factors, end, err) < 0 || MR_GROW(tree->own_usage, end, err) < 0 ||
        MR_RESIZE(tree->accumulators, end, err) < 0 || MR_RESIZE(tree->active, end, err) < 0 ||
        MR_RESIZE(tree->terms, end, err) < 0)
        return -1;
    memset(tree->nodes, 0, end * sizeof *tree->nodes);
    memset(tree->factors, 0, end * sizeof *tree->factors);
    memset(tree->priority_factors, 0, end * sizeof *tree->priority_factors);
    memset(tree->own_usage, 0, end * sizeof *tree->own_usage);
    memset(tree->accumulators, 0, end * sizeof *tree->accumulators);
    mr_on_demand_free(tree->on_demand);
    tree->on_demand = NULL;
    tree->count = end - 1;
    tree->users = tree->active_count = 0;
    tree->used_end = 0;
    tree->started = false;
    return 0;
}

static int link_parents(mr_shares *tree, family *families, mr_error *err)
{
    for (uint32_t i = MR_ROOT + 1; i <= tree->count; i++) {
        const mr_association *given = &tree->given[i];
        mr_share_node *node = &tree->nodes[i];
        node->is_user = *given->user != '\0';
        node->uses_parent = given->shares == MR_PARENT_SHARES;
        const char *parent = node->is_user ? given->account : given->parent;
        node->parent = *parent ? mr_tree_index(tree, parent, NULL, NULL) : MR_ROOT;
        if (!node->parent)
            return mr_fail(err, MR_EINVAL, "%s '%s' is under '%s', which is not an account",
                           node->is_user ? "user" : "account",
                           node->is_user ? given->user : given->account, parent);
        families[i].next_sibling = families[node->parent].first_child;
        families[node->parent].first_child = i;
        tree->nodes[node->parent].has_children = true;
        tree->users += node->is_user;
    }
    return 0;
}

/* Names an account in a cycle of parents. A node that the root does not reach is in or under
 * one. */
static int fail_on_cycle(const mr_shares *tree, const family *families, mr_error *err)
{
    uint32_t lost = MR_ROOT;
    while (families[lost].reached)
        lost++;
    for (size_t step = 0; step < tree->count; step++)
        lost = tree->nodes[lost].parent;
    return mr_fail(
        err, MR_EINVAL,
        "account '%s' is its own ancestor, through its parent '%s': parents must lead to "
        "root",
        tree->given[lost].account, tree->given[lost].parent);
}

static int put_in_order(mr_shares *tree, family *families, mr_error *err)
{
    size_t reached = 0;
    for (uint32_t at = MR_ROOT; at;) {
        tree->order[reached++] = at;
        families[at].reached = true;
        if (families[at].first_child) {
            at = families[at].first_child;
            continue;
        }
        while (at && !families[at].next_sibling)
            at = tree->nodes[at].parent;
        at = families[at].next_sibling;
    }
    return reached == tree->count ? 0 : fail_on_cycle(tree, families, err);
}

/* The list is filled from its end, since accounts come before their children in `order`. */
static void list_usage_terms(mr_shares *tree, const family *families)
{
    mr_usage_term *term = tree->terms + tree->count - 1;
    for (size_t i = 0; i < tree->count; i++) {
        uint32_t newest = families[tree->order[i]].first_child;
        for (uint32_t child = newest; child; child = families[child].next_sibling)
            *--term = (mr_usage_term){child, tree->nodes[child].has_children, child == newest};
    }
}

static void find_fs_parents(mr_shares *tree)
{
    for (size_t i = 1; i < tree->count; i++) {
        uint32_t index = tree->order[i];
        mr_share_node *node = &tree->nodes[index];
        const mr_share_node *parent = &tree->nodes[node->parent];
        node->fs_parent = parent->uses_parent ? parent->fs_parent : node->parent;
        tree->nodes[node->fs_parent].child_count++;
        if (!node->uses_parent)
            tree->nodes[node->fs_parent].shares_below += (double)tree->given[index].shares;
    }
}

static void group_siblings(mr_shares *tree)
{
    uint32_t taken = 0;
    for (uint32_t i = 0; i < tree->count; i++) {
        mr_share_node *node = &tree->nodes[tree->order[i]];
        node->first_child = taken;
        taken += node->child_count;
        node->child_count = 0;
        if (i == 0)
            continue;
        mr_share_node *fs_parent = &tree->nodes[node->fs_parent];
        tree->siblings[fs_parent->first_child + fs_parent->child_count++] = (mr_sibling){
            .node = tree->order[i],
            .tie_break = node->is_user ? i : (uint32_t)tree->count + i,
        };
    }
}

static void divide_shares(mr_shares *tree)
{
    tree->nodes[MR_ROOT].cluster_share = 1;
    tree->nodes[MR_ROOT].effective = 1;
    for (size_t i = 1; i < tree->count; i++) {
        mr_share_node *node = &tree->nodes[tree->order[i]];
        double all = tree->nodes[node->fs_parent].shares_below;
        if (node->uses_parent || all == 0)
            continue;
        node->level_share = (double)tree->given[tree->order[i]].shares / all;
        double share = 1;
        const mr_share_node *above = node;
        for (int level = 0; level < EXACT_LEVELS && above->fs_parent; level++) {
            share *= above->level_share;
            above = &tree->nodes[above->fs_parent];
        }
        node->cluster_share = share * above->cluster_share;
    }
}

static void inherit_priorities(mr_shares *tree)
{
    double highest = 1;
    for (size_t i = 0; i < tree->count; i++) {
        uint32_t node = tree->order[i];
        int64_t given = tree->given[node].priority;
        double *factors = tree->priority_factors;
        factors[node] = given == MR_UNSET ? factors[tree->nodes[node].parent] : (double)given;
        highest = MR_MAX(highest, factors[node]);
    }
    for (size_t i = 1; i <= tree->count && !(tree->settings.flags & MR_NO_NORMAL_ASSOC); i++)
        tree->priority_factors[i] /= highest;
}

/* An account's own usage is what its children do not explain, such as that of users who left. */
static void set_own_usage(mr_shares *tree)
{
    for (size_t i = tree->count; i-- > 0;) {
        uint32_t index = tree->order[i];
        mr_share_node *node = &tree->nodes[index];
        long double unexplained = tree->given[index].usage - node->usage;
        tree->own_usage[index] = (double)MR_MAX(unexplained, 0);
        if (unexplained > 0)
            tree->used_end = MR_MAX(tree->used_end, (size_t)index + 1);
        node->usage += tree->own_usage[index];
        tree->nodes[node->parent].usage += node->usage;
    }
}

int mr_tree_finalize(mr_shares *tree, const mr_settings *settings, mr_error *err)
{
    if (allocate(tree, err) < 0)
        return -1;
    family *families = calloc(tree->count + 1, sizeof *families);
    if (!families)
        return mr_fail_memory(err);
    bool linked = link_parents(tree, families, err) == 0 && put_in_order(tree, families, err) == 0;
    if (linked)
        list_usage_terms(tree, families);
    free(families);
    if (!linked)
        return -1;
    tree->settings = *settings;
    find_fs_parents(tree);
    group_siblings(tree);
    divide_shares(tree);
    inherit_priorities(tree);
    set_own_usage(tree);
    return 0;
}
