/* Fair Tree: siblings are sorted by shares over usage, the tree is walked in that order, and a
 * user's factor is its rank in the walk. */
#include "engine/fairshare/assoc_tree.h"

#include <math.h>
#include <stdlib.h>

static long double level_of(const mr_shares *tree, uint32_t index, const mr_share_node *fs_parent)
{
    const mr_share_node *node = &tree->nodes[index];
    long double usage = mr_total_usage(tree, index);
    if (node->uses_parent)
        return node->is_user ? HUGE_VALL : MR_PARENT_ACCOUNT_LEVEL;
    if (node->level_share == 0)
        return 0;
    if (usage == 0)
        return HUGE_VALL;
    return node->level_share / (usage / fs_parent->usage);
}

static inline int compare_siblings(const void *left, const void *right)
{
    const mr_sibling *a = left;
    const mr_sibling *b = right;
    if (a->level != b->level)
        return a->level > b->level ? -1 : 1;
    return (a->tie_break > b->tie_break) - (a->tie_break < b->tie_break);
}

/* From one pass to the next only a few change places, which suits an insertion sort. */
static void sort_siblings(mr_sibling *siblings, uint32_t count)
{
    enum { MOVES_PER_SIBLING = 8 };
    size_t moves = 0;
    for (uint32_t i = 1; i < count; i++) {
        if (compare_siblings(&siblings[i - 1], &siblings[i]) < 0)
            continue;
        if (moves > (size_t)MOVES_PER_SIBLING * count) {
            qsort(siblings, count, sizeof *siblings, compare_siblings);
            return;
        }
        mr_sibling rising = siblings[i];
        uint32_t place = i;
        for (; place > 0 && compare_siblings(&rising, &siblings[place - 1]) < 0; place--, moves++)
            siblings[place] = siblings[place - 1];
        siblings[place] = rising;
    }
}

static void enter_account(mr_shares *tree, mr_share_node *account, bool tied)
{
    mr_sibling *siblings = &tree->siblings[account->first_child];
    account->visited = 0;
    account->tied = tied;
    if (account->child_count < 2)
        return; /* An only child needs no level. */
    for (uint32_t i = 0; i < account->child_count; i++)
        siblings[i].level = level_of(tree, siblings[i].node, account);
    sort_siblings(siblings, account->child_count);
}

/* A user that ties with the sibling before it shares the rank of the last user ranked. An account
 * that ties passes this on to its first sibling. */
void mr_fair_tree(mr_shares *tree)
{
    uint32_t unranked = tree->users;
    uint32_t rank = unranked;
    enter_account(tree, &tree->nodes[MR_ROOT], false);
    for (uint32_t at = MR_ROOT; at;) {
        mr_share_node *account = &tree->nodes[at];
        if (account->visited == account->child_count) {
            at = account->fs_parent;
            continue;
        }
        const mr_sibling *sibling = &tree->siblings[account->first_child + account->visited];
        bool tied = account->visited++ ? sibling->level == sibling[-1].level : account->tied;
        if (tree->nodes[sibling->node].is_user) {
            rank = tied ? rank : unranked;
            unranked--;
            tree->factors[sibling->node] = rank / (double)tree->users;
        } else {
            at = sibling->node;
            enter_account(tree, &tree->nodes[at], tied);
        }
    }
}
