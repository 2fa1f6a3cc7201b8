/* Classic and depth-oblivious fair share: 2 ^ -(effective usage / share of the machine). They
 * differ in how much of its parent's usage counts toward an association's effective usage. */
#include "engine/fairshare/assoc_tree.h"

#include <math.h>

/* How much a parent's over- or under-use outweighs a child's deviation in the other direction. */
#define PARENT_WEIGHT 5.0L

static long double part_of_all(const mr_shares *tree, uint32_t index)
{
    long double all = tree->nodes[MR_ROOT].usage;
    return all > 0 ? mr_total_usage(tree, index) / all : 0;
}

static long double classic_usage(long double own, int64_t shares, const mr_share_node *fs_parent)
{
    if (fs_parent->shares_below == 0)
        return fs_parent->effective;
    return own + (fs_parent->effective - own) * ((long double)shares / fs_parent->shares_below);
}

static long double oblivious_usage(long double own, const mr_share_node *node,
                                   const mr_share_node *fs_parent)
{
    if (own == 0 || node->cluster_share == 0 || fs_parent->cluster_share == 0 ||
        fs_parent->effective == 0)
        return own;
    /* Each ratio is 1 for usage that matches the shares. */
    long double above = fs_parent->effective / fs_parent->cluster_share;
    long double local =
        (own / node->cluster_share) / (fs_parent->children_usage / fs_parent->cluster_share);
    long double exponent = 1;
    if (logl(above) * logl(local) < 0) {
        long double pull = PARENT_WEIGHT * logl(above);
        exponent = 1 / (1 + pull * pull);
    }
    return above * pow((double)local, (double)exponent) * node->cluster_share;
}

static void sum_children_usage(const mr_shares *tree, mr_share_node *account)
{
    account->children_usage = 0;
    for (uint32_t i = 0; i < account->child_count; i++) {
        uint32_t sibling = tree->siblings[account->first_child + i].node;
        if (!tree->nodes[sibling].uses_parent)
            account->children_usage += part_of_all(tree, sibling);
    }
}

static long double effective_usage(const mr_shares *tree, uint32_t index)
{
    const mr_share_node *node = &tree->nodes[index];
    const mr_share_node *fs_parent = &tree->nodes[node->fs_parent];
    long double own = part_of_all(tree, index);
    if (node->fs_parent == MR_ROOT)
        return own;
    if (tree->settings.fairshare == MR_DEPTH_OBLIVIOUS)
        return oblivious_usage(own, node, fs_parent);
    return classic_usage(own, tree->given[index].shares, fs_parent);
}

static double factor_of(const mr_share_node *node, uint32_t dampening)
{
    if (node->cluster_share == 0)
        return 0;
    double factor = pow(2, (double)-(node->effective / node->cluster_share / dampening));
    return factor > 0 ? factor : 0; /* Shares and usage at the ends of their ranges can give NaN. */
}

void mr_fair_classic_node(mr_shares *tree, uint32_t index)
{
    mr_share_node *node = &tree->nodes[index];
    if (!node->uses_parent) {
        node->effective = effective_usage(tree, index);
        if (tree->settings.fairshare == MR_DEPTH_OBLIVIOUS)
            sum_children_usage(tree, node);
    }
    if (node->is_user)
        tree->factors[index] = factor_of(node->uses_parent ? &tree->nodes[node->fs_parent] : node,
                                         tree->settings.dampening);
}

void mr_fair_classic(mr_shares *tree)
{
    for (size_t i = 1; i < tree->count; i++)
        mr_fair_classic_node(tree, tree->order[i]);
}
