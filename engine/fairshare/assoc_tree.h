/* The layout of the association tree, for engine/fairshare/. Other files use shares.h.
 *
 * An association with MR_PARENT_SHARES (Slurm's Fairshare=parent) uses its parent's shares. The
 * children of such an account compete under the nearest account above that has shares of its own:
 * their fair-share parent, `fs_parent`. Siblings are nodes with the same `fs_parent`. Nothing here
 * recurses, so the tree may have any depth. Long doubles are used where Slurm uses them. */
#pragma once

#include "engine/fairshare/on_demand.h"
#include "engine/fairshare/shares.h"
#include "util/intern.h"

#include <moonrank/rules.h>

#define MR_ROOT 1

/* The usage charged to one association itself, while it is active: from a start, a stop or a change
 * of its usage until the first update at which it has no running job. */
typedef struct {
    double usage;
    double rate;
    mr_time as_of;
    uint32_t jobs;
    bool is_active;
} mr_usage_accumulator;

typedef struct {
    long double usage;          /* If it has children: see mr_total_usage. */
    long double effective;      /* Classic: the effective usage, compared with `cluster_share`. */
    long double children_usage; /* Classic: its children's fraction of all usage. */
    double level_share;         /* Its fraction of the shares of its siblings. */
    double cluster_share;       /* Its part of the whole machine. */
    double shares_below;        /* The sum of its children's shares. */
    uint32_t parent;
    uint32_t fs_parent;
    uint32_t first_child; /* Its children are a range of `siblings`. */
    uint32_t child_count;
    uint32_t visited; /* Fair Tree: how many children the walk has visited. */
    bool tied;        /* Fair Tree: whether it ties with the previous sibling. */
    bool is_user;
    bool uses_parent;
    bool has_children; /* Some node has it as `parent`. */
} mr_share_node;

/* One term in the sums of usage. */
typedef struct {
    uint32_t node;
    bool has_children;
    bool is_last; /* It completes the sum of the node's parent. */
} mr_usage_term;

typedef struct {
    long double level; /* Fair Tree's level fair share. */
    uint32_t node;
    uint32_t tie_break; /* Breaks ties: users first, then by place in `order`. */
} mr_sibling;

struct mr_shares {
    mr_symbols names;
    mr_symbols keys; /* Of account, user and partition; a key's symbol is its index. */
    mr_association *given;
    size_t capacity;
    bool has_partitions;
    bool has_stated;

    /* The rest is derived by mr_tree_finalize. */
    mr_settings settings;
    size_t count;    /* The number of associations. Their indices run from 1. */
    uint32_t *order; /* Depth first from the root, the newest child first. */
    mr_share_node *nodes;
    mr_sibling *siblings;
    /* Every node but the root, grouped by parent and oldest first. Lower accounts come first. */
    mr_usage_term *terms;
    double *factors;
    double *priority_factors;
    uint32_t users;

    /* Most associations are idle, and their usage only decays. It is kept in one array, so that an
     * update can do that in vectors. */
    double *own_usage;                  /* By association, at the last update. */
    size_t used_end;                    /* From this index on, `own_usage` is 0. */
    mr_usage_accumulator *accumulators; /* By association. */
    uint32_t *active;                   /* The associations whose accumulators are active. */
    uint32_t active_count;
    mr_time updated_at;
    mr_on_demand *on_demand; /* NULL if an update computes every factor. */

    bool started;
    bool is_current; /* The factors are those of `now`: starts and stops change only later usage. */
    mr_time first_now;
    mr_time now;
};

/* These are in assoc_tree.c, and store the associations as they are configured. */
mr_shares *mr_tree_new(void);
void mr_tree_free(mr_shares *tree);
int mr_tree_set(mr_shares *tree, const mr_association *association, mr_error *err);
/* Returns the association with exactly those names, or 0. */
uint32_t mr_tree_index(const mr_shares *tree, const char *account, const char *user,
                       const char *partition);
void mr_tree_forget_stated(mr_shares *tree);

/* Links the associations into a tree, and resets usage to the configured values. */
int mr_tree_finalize(mr_shares *tree, const mr_settings *settings, mr_error *err);

/* Returns an association's usage accumulator, brought up to `now`. */
mr_usage_accumulator *mr_shares_accumulator(mr_shares *shares, uint32_t association, mr_time now);

/* Sets the nodes' `usage` from `own_usage`. */
void mr_sum_usage(mr_shares *tree);

/* Returns a node's own usage and all below it, as of the last mr_sum_usage. */
static inline long double mr_total_usage(const mr_shares *tree, uint32_t index)
{
    return tree->nodes[index].has_children ? tree->nodes[index].usage : tree->own_usage[index];
}

/* An account with Fairshare=parent has no users of its own to rank. Slurm's Fair Tree still sorts
 * it among its siblings, with this level, where it can end a tie that would have been passed down
 * to them. */
#define MR_PARENT_ACCOUNT_LEVEL 4294967294.0L

/* The two algorithms compute the users' factors from the nodes' usage. */
void mr_fair_tree(mr_shares *tree);
void mr_fair_classic(mr_shares *tree);
/* Does the work of mr_fair_classic for one node, after it has been done for the node's parent. */
void mr_fair_classic_node(mr_shares *tree, uint32_t index);
