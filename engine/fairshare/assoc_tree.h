/* The layout of the share tree, for the files that implement it. Others use
 * engine/fairshare/shares.h.
 *
 * An association with MR_PARENT_SHARES "defers". The children of an account that defers compete
 * under the nearest account above that does not: their "sponsor". Nothing here recurses, so the
 * tree may be of any depth. Sums and ratios are long doubles where Slurm's are. */
#ifndef MR_ENGINE_FAIRSHARE_ASSOC_TREE_H
#define MR_ENGINE_FAIRSHARE_ASSOC_TREE_H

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
    long double effective;      /* Classic: usage as it is held against `cluster_share`. */
    long double children_usage; /* Classic: the part of all usage that is its competitors'. */
    mr_usage_accumulator accumulator;
    double level_share;   /* Its part of the shares under its sponsor. */
    double cluster_share; /* Its part of the whole machine. */
    double shares_below;  /* Of those it sponsors. */
    uint32_t parent;
    uint32_t fs_parent;
    uint32_t first_child; /* Those it sponsors are a run of `siblings`. */
    uint32_t child_count;
    uint32_t visited; /* Fair Tree: how many of those the walk has been to. */
    bool tied;        /* Fair Tree: with the rival before it. */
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

    /* Derived by sealing. */
    mr_settings settings;
    size_t count;    /* Of associations, whose indices run from 1. */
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

/* tree.c: the associations as they are given. */
mr_shares *mr_tree_new(void);
void mr_tree_free(mr_shares *tree);
int mr_tree_set(mr_shares *tree, const mr_association *association, mr_error *err);
/* 0 if there is none of exactly those names. */
uint32_t mr_tree_index(const mr_shares *tree, const char *account, const char *user,
                       const char *partition);
void mr_tree_forget_stated(mr_shares *tree);

/* tree_seal.c: links them up, and starts usage afresh from what is configured. */
int mr_tree_finalize(mr_shares *tree, const mr_settings *settings, mr_error *err);

/* shares.c: the meter, brought up to `now`. */
mr_usage_accumulator *mr_shares_accumulator(mr_shares *shares, uint32_t association, mr_time now);

/* These turn the nodes' usage into the users' factors. */
void mr_fair_tree(mr_shares *tree);
void mr_fair_classic(mr_shares *tree);

#endif
