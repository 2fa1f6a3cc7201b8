/* Fair Tree: rivals are ordered by shares over usage, the tree is walked in that order, and a
 * user's factor is its place in the walk. */
#include "engine/fairshare/assoc_tree.h"

#include <math.h>
#include <stdlib.h>

/* An account that defers has no users of its own to rank. Slurm still sorts it among its rivals,
 * with this level, where it can end a tie that would have been passed down to them. */
#define DEFERRING_ACCOUNT_LEVEL 4294967294.0L

static long double level_of(const mr_share_node *node, const mr_share_node *sponsor)
{
    if (node->defers)
        return node->is_user ? HUGE_VALL : DEFERRING_ACCOUNT_LEVEL;
    if (node->level_share == 0)
        return 0;
    if (node->usage == 0)
        return HUGE_VALL;
    return node->level_share / (node->usage / sponsor->usage);
}

static inline int compare_rivals(const void *left, const void *right)
{
    const mr_sibling *a = left;
    const mr_sibling *b = right;
    if (a->level != b->level)
        return a->level > b->level ? -1 : 1;
    return (a->turn > b->turn) - (a->turn < b->turn);
}

/* From one pass to the next only a few change places, which suits an insertion sort. */
static void sort_rivals(mr_sibling *rivals, uint32_t count)
{
    enum { MOVES_PER_RIVAL = 8 };
    size_t moves = 0;
    for (uint32_t i = 1; i < count; i++) {
        if (compare_rivals(&rivals[i - 1], &rivals[i]) < 0)
            continue;
        if (moves > (size_t)MOVES_PER_RIVAL * count) {
            qsort(rivals, count, sizeof *rivals, compare_rivals);
            return;
        }
        mr_sibling rising = rivals[i];
        uint32_t place = i;
        for (; place > 0 && compare_rivals(&rising, &rivals[place - 1]) < 0; place--, moves++)
            rivals[place] = rivals[place - 1];
        rivals[place] = rising;
    }
}

static void enter_account(mr_shares *tree, mr_share_node *account, bool tied)
{
    mr_sibling *rivals = &tree->rivals[account->first_rival];
    account->visited = 0;
    account->tied = tied;
    if (account->rival_count < 2)
        return; /* A level matters only beside another. */
    for (uint32_t i = 0; i < account->rival_count; i++)
        rivals[i].level = level_of(&tree->nodes[rivals[i].node], account);
    sort_rivals(rivals, account->rival_count);
}

/* A user that ties with the rival before it shares the rank of the last user ranked. An account
 * that ties passes this on to its first rival. */
void mr_fair_tree(mr_shares *tree)
{
    uint32_t unranked = tree->users;
    uint32_t rank = unranked;
    enter_account(tree, &tree->nodes[MR_ROOT], false);
    for (uint32_t at = MR_ROOT; at;) {
        mr_share_node *account = &tree->nodes[at];
        if (account->visited == account->rival_count) {
            at = account->sponsor;
            continue;
        }
        const mr_sibling *rival = &tree->rivals[account->first_rival + account->visited];
        bool tied = account->visited++ ? rival->level == rival[-1].level : account->tied;
        if (tree->nodes[rival->node].is_user) {
            rank = tied ? rank : unranked;
            unranked--;
            tree->factors[rival->node] = rank / (double)tree->users;
        } else {
            at = rival->node;
            enter_account(tree, &tree->nodes[at], tied);
        }
    }
}
