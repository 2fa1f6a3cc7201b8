/* The layout of the association tree, for engine/fairshare/. Other files use shares.h.
 *
 * An association with MR_PARENT_SHARES (Slurm's Fairshare=parent) uses its parent's shares. The
 * children of such an account compete under the nearest account above that has shares of its own:
 * their fair-share parent, `fs_parent`. Siblings are nodes with the same `fs_parent`. Nothing here
 * recurses, so the tree may have any depth. Long doubles are used where Slurm uses them. */
#pragma once

#include "engine/fairshare/shares.h"
#include "util/intern.h"

#include <moonrank/rules.h>

#define MR_ROOT 1

/* The usage charged to one association itself. */
typedef struct {
    double usage;
    double rate;
    mr_time as_of;
    size_t jobs;
} mr_usage_accumulator;

typedef struct {
    long double usage;          /* Its own and all below it, at the last update. */
    long double effective;      /* Classic: the effective usage, compared with `cluster_share`. */
    long double children_usage; /* Classic: its children's fraction of all usage. */
    mr_usage_accumulator accumulator;
    double level_share;   /* Its fraction of the shares of its siblings. */
    double cluster_share; /* Its part of the whole machine. */
    double shares_below;  /* The sum of its children's shares. */
    uint32_t parent;
    uint32_t fs_parent;
    uint32_t first_child; /* Its children are a range of `siblings`. */
    uint32_t child_count;
    uint32_t visited; /* Fair Tree: how many children the walk has visited. */
    bool tied;        /* Fair Tree: whether it ties with the previous sibling. */
    bool is_user;
    bool uses_parent;
} mr_share_node;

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
    double *factors;
    double *priority_factors;
    uint32_t users;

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

/* The two algorithms compute the users' factors from the nodes' usage. */
void mr_fair_tree(mr_shares *tree);
void mr_fair_classic(mr_shares *tree);
