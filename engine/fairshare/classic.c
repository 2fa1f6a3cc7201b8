/* Classic and depth-oblivious fair share: 2 ^ -(effective usage / share of the machine). They
 * differ in how much of its sponsor's usage is held against an association. */
#include "engine/fairshare/assoc_tree.h"

#include <math.h>

/* How strongly a sponsor that is off its target drags along those that lean the other way. */
#define SPONSOR_PULL 5.0L

static long double part_of_all(const mr_shares *tree, const mr_share_node *node)
{
    long double all = tree->nodes[MR_ROOT].usage;
    return all > 0 ? node->usage / all : 0;
}

static long double classic_usage(long double own, int64_t shares, const mr_share_node *sponsor)
{
    if (sponsor->shares_below == 0)
        return sponsor->effective;
    return own + (sponsor->effective - own) * ((long double)shares / sponsor->shares_below);
}

static long double oblivious_usage(long double own, const mr_share_node *node,
                                   const mr_share_node *sponsor)
{
    if (own == 0 || node->cluster_share == 0 || sponsor->cluster_share == 0 ||
        sponsor->effective == 0)
        return own;
    /* Each ratio is 1 for usage that matches the shares. */
    long double above = sponsor->effective / sponsor->cluster_share;
    long double local = (own / node->cluster_share) / (sponsor->sponsored / sponsor->cluster_share);
    long double say = 1;
    if (logl(above) * logl(local) < 0) {
        long double pull = SPONSOR_PULL * logl(above);
        say = 1 / (1 + pull * pull);
    }
    return above * pow((double)local, (double)say) * node->cluster_share;
}

static void sum_sponsored(const mr_shares *tree, mr_share_node *account)
{
    account->sponsored = 0;
    for (uint32_t i = 0; i < account->rival_count; i++) {
        const mr_share_node *rival = &tree->nodes[tree->rivals[account->first_rival + i].node];
        if (!rival->defers)
            account->sponsored += part_of_all(tree, rival);
    }
}

static long double effective_usage(const mr_shares *tree, uint32_t index)
{
    const mr_share_node *node = &tree->nodes[index];
    const mr_share_node *sponsor = &tree->nodes[node->sponsor];
    long double own = part_of_all(tree, node);
    if (node->sponsor == MR_ROOT)
        return own;
    if (tree->settings.fairshare == MR_DEPTH_OBLIVIOUS)
        return oblivious_usage(own, node, sponsor);
    return classic_usage(own, tree->given[index].shares, sponsor);
}

static double factor_of(const mr_share_node *node, uint32_t dampening)
{
    if (node->cluster_share == 0)
        return 0;
    double factor = pow(2, (double)-(node->effective / node->cluster_share / dampening));
    return factor > 0 ? factor : 0; /* Shares and usage at the ends of their ranges can give NaN. */
}

void mr_fair_classic(mr_shares *tree)
{
    tree->nodes[MR_ROOT].effective = 1;
    for (size_t i = 1; i < tree->count; i++) {
        uint32_t index = tree->order[i];
        mr_share_node *node = &tree->nodes[index];
        if (!node->defers) {
            node->effective = effective_usage(tree, index);
            sum_sponsored(tree, node);
        }
        if (node->is_user)
            tree->factors[index] = factor_of(node->defers ? &tree->nodes[node->sponsor] : node,
                                             tree->settings.dampening);
    }
}
