#include "engine/fairshare/usage_order.h"

#include "engine/fairshare/assoc_tree.h"

#include <math.h>
#include <stdlib.h>

/* Each decay and each addition adds a relative error below STEP_ERROR to an estimate. After
 * STEPS_MAX of them, keys that differ by MARGIN are still certain to be in the right order. */
#define STEP_ERROR 0x1p-45
#define STEPS_MAX  (1 << 21)
#define MARGIN     0x1p-21
/* These keep the estimates, and the usage that they stand for, far from overflow and underflow. */
#define LEAST_DECAY 0x1p-100
#define LEAST_USAGE 0x1p-900

/* One place in a list of siblings, which goes from the highest level to the lowest. */
typedef struct {
    double key; /* Usage over share, which is the inverse of the level but for a common factor. */
    uint32_t node;
    uint32_t users_before; /* Those under the earlier siblings. */
} place;

typedef struct {
    double usage;
    double inverse_share; /* 0 if its level does not depend on its usage. */
    uint32_t parent;
    uint32_t place;
    uint32_t siblings_end; /* One past the place of its last sibling. */
    uint32_t users;        /* Those that are ranked under it, or 1 for a user. */
    /* Everything under it has shares and has users, so all its unused descendants tie. */
    bool is_regular;
} member;

struct mr_usage_order {
    const mr_shares *tree;
    member *members; /* By association. */
    place *places;   /* Laid out like the tree's `siblings`. */
    double decay;    /* Since the last sort. */
    double inverse_decay;
    size_t steps;
    bool is_valid;
};

/* ---- Keeping the order ---------------------------------------------------------------------- */

static void describe_members(mr_usage_order *order)
{
    const mr_shares *tree = order->tree;
    for (size_t i = 1; i <= tree->count; i++) {
        const mr_share_node *node = &tree->nodes[i], *fs_parent = &tree->nodes[node->fs_parent];
        order->members[i] = (member){
            .inverse_share = node->level_share > 0 ? 1 / node->level_share : 0,
            .parent = node->parent,
            .siblings_end = fs_parent->first_child + fs_parent->child_count,
            .users = node->is_user,
            .is_regular = true,
        };
    }
    for (size_t i = tree->count - 1; i > 0; i--) {
        const mr_share_node *node = &tree->nodes[tree->order[i]];
        const member *child = &order->members[tree->order[i]];
        member *fs_parent = &order->members[node->fs_parent];
        fs_parent->users += child->users;
        fs_parent->is_regular &=
            child->is_regular && child->users && (node->uses_parent || node->level_share > 0);
    }
}

mr_usage_order *mr_usage_order_new(const mr_shares *tree)
{
    mr_usage_order *order = calloc(1, sizeof *order);
    if (!order || !(order->members = calloc(tree->count + 1, sizeof *order->members)) ||
        !(order->places = calloc(tree->count, sizeof *order->places))) {
        mr_usage_order_free(order);
        return NULL;
    }
    order->tree = tree;
    describe_members(order);
    return order;
}

void mr_usage_order_free(mr_usage_order *order)
{
    if (!order)
        return;
    free(order->members);
    free(order->places);
    free(order);
}

/* An account that uses its parent's shares has no users to count, so it may as well go last. */
static double key_of(const member *estimate, const mr_share_node *node)
{
    if (estimate->inverse_share > 0)
        return estimate->usage * estimate->inverse_share;
    return node->uses_parent && node->is_user ? 0 : INFINITY;
}

static int compare_places(const void *left, const void *right)
{
    const place *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort_children(mr_usage_order *order, const mr_share_node *account)
{
    const mr_shares *tree = order->tree;
    uint32_t first = account->first_child, end = first + account->child_count;
    for (uint32_t at = first; at < end; at++) {
        uint32_t child = tree->siblings[at].node;
        order->places[at] =
            (place){.key = key_of(&order->members[child], &tree->nodes[child]), .node = child};
    }
    qsort(&order->places[first], account->child_count, sizeof *order->places, compare_places);
    for (uint32_t at = first, users = 0; at < end; at++) {
        member *child = &order->members[order->places[at].node];
        child->place = at;
        order->places[at].users_before = users;
        users += child->users;
    }
}

void mr_usage_order_sort(mr_usage_order *order)
{
    const mr_shares *tree = order->tree;
    for (uint32_t i = 1; i <= tree->count; i++)
        order->members[i].usage = (double)mr_total_usage(tree, i);
    for (size_t i = 1; i <= tree->count; i++) {
        if (tree->nodes[i].child_count)
            sort_children(order, &tree->nodes[i]);
    }
    order->decay = order->inverse_decay = 1;
    order->steps = 0;
    order->is_valid = true;
}

bool mr_usage_order_is_valid(const mr_usage_order *order)
{
    return order->is_valid;
}

bool mr_usage_order_decay(mr_usage_order *order, double kept)
{
    order->decay *= kept;
    order->inverse_decay = 1 / order->decay;
    order->steps += order->tree->active_count + 1;
    order->is_valid &= order->decay >= LEAST_DECAY && order->steps <= STEPS_MAX;
    return order->is_valid;
}

/* Moves a member whose key has grown past the siblings that now have a lower one. */
static void move_back(mr_usage_order *order, member *moving)
{
    place *at = &order->places[moving->place], *last = &order->places[moving->siblings_end - 1];
    place own = *at;
    for (; at < last && at[1].key < own.key; at++) {
        member *passed = &order->members[at[1].node];
        *at = (place){at[1].key, at[1].node, own.users_before};
        passed->place--;
        own.users_before += passed->users;
    }
    *at = own;
    moving->place = (uint32_t)(at - order->places);
}

void mr_usage_order_change(mr_usage_order *order, uint32_t association, double from, double to)
{
    if (to <= from) {
        order->is_valid &= to >= from * (1 - STEP_ERROR / 2); /* That much may be rounding. */
        return;
    }
    double amount = (to - from) * order->inverse_decay;
    for (uint32_t index = association; index; index = order->members[index].parent) {
        member *charged = &order->members[index];
        charged->usage += amount;
        if (charged->inverse_share == 0)
            continue;
        place *own = &order->places[charged->place];
        own->key = charged->usage * charged->inverse_share;
        if (charged->place + 1 < charged->siblings_end && own[1].key < own->key)
            move_back(order, charged);
    }
}

/* ---- Finding a rank ------------------------------------------------------------------------- */

static bool are_close(double a, double b)
{
    return MR_MIN(a, b) * (1 + MARGIN) >= MR_MAX(a, b);
}

static bool surely_tie(const mr_shares *tree, uint32_t a, uint32_t b)
{
    const mr_share_node *first = &tree->nodes[a], *second = &tree->nodes[b];
    return first->is_user && second->is_user && first->level_share == second->level_share &&
           (first->level_share == 0 || tree->own_usage[a] == tree->own_usage[b]);
}

/* Returns how many users under its siblings are ranked above a node whose key is not 0, or MR_NONE
 * if that depends on a tie or on rounding. */
static uint32_t users_before(const mr_usage_order *order, uint32_t index)
{
    const mr_shares *tree = order->tree;
    const member *own = &order->members[index];
    const place *first = &order->places[own->place], *last = first;
    const place *begin = &order->places[tree->nodes[tree->nodes[index].fs_parent].first_child];
    const place *end = &order->places[own->siblings_end];
    double key = first->key;
    for (; first > begin && are_close(first[-1].key, key); first--) {
        if (!surely_tie(tree, index, first[-1].node))
            return MR_NONE;
    }
    for (; last + 1 < end && are_close(last[1].key, key); last++) {
        if (!surely_tie(tree, index, last[1].node))
            return MR_NONE;
    }
    return first->users_before;
}

/* Whether a node's level may be near underflow, or tie with an account that uses its parent's. */
static bool has_doubtful_level(const mr_usage_order *order, const member *own, const member *parent)
{
    double key = order->places[own->place].key;
    return own->inverse_share > 0 &&
           (own->usage * order->decay < LEAST_USAGE ||
            are_close(parent->usage, key * (double)MR_PARENT_ACCOUNT_LEVEL));
}

/* Siblings that have no usage come first and tie, and the users among them come before the
 * accounts.
 */
uint32_t mr_usage_order_users_above(const mr_usage_order *order, uint32_t user)
{
    uint32_t above = 0;
    for (uint32_t index = user, parent; index != MR_ROOT; index = parent) {
        parent = order->tree->nodes[index].fs_parent;
        const member *own = &order->members[index], *fs_parent = &order->members[parent];
        if (order->places[own->place].key == 0) {
            if (index != user && !fs_parent->is_regular)
                return MR_NONE;
            continue;
        }
        uint32_t before =
            has_doubtful_level(order, own, fs_parent) ? MR_NONE : users_before(order, index);
        if (before == MR_NONE)
            return MR_NONE;
        above += before;
    }
    return above;
}
