/* Stores and checks the configured associations, and finds them by name. */
#include "engine/fairshare/assoc_tree.h"

#include "util/array.h"
#include "util/column.h"

#include <inttypes.h>
#include <stdlib.h>

#define LARGEST_USAGE 1e30

typedef struct {
    uint32_t account;
    uint32_t user;
    uint32_t partition;
} key;

static uint32_t index_of(const mr_shares *tree, key names)
{
    uint32_t index = mr_symbols_find_bytes(&tree->keys, &names, sizeof names);
    return index == MR_NONE ? 0 : index;
}

mr_shares *mr_tree_new(void)
{
    mr_shares *tree = calloc(1, sizeof *tree);
    mr_association root = mr_association_defaults();
    root.account = "root";
    if (!tree || mr_tree_set(tree, &root, NULL) < 0) {
        mr_tree_free(tree);
        return NULL;
    }
    return tree;
}

void mr_tree_free(mr_shares *tree)
{
    if (!tree)
        return;
    mr_symbols_clear(&tree->names);
    mr_symbols_clear(&tree->keys);
    free(tree->given);
    free(tree->order);
    free(tree->nodes);
    free(tree->siblings);
    free(tree->terms);
    free(tree->factors);
    free(tree->priority_factors);
    mr_column_free(tree->own_usage);
    free(tree->accumulators);
    free(tree->active);
    mr_on_demand_free(tree->on_demand);
    free(tree);
}

static int check_place(const mr_association *association, mr_error *err)
{
    const char *parent = mr_or_empty(association->parent);
    if (*mr_or_empty(association->user)) {
        if (*parent && strcmp(parent, association->account) != 0)
            return mr_fail(err, MR_EINVAL, "parent is '%s', but a user's parent is its account",
                           parent);
    } else if (*mr_or_empty(association->partition)) {
        return mr_fail(err, MR_EINVAL, "partition is '%s', but only a user can be limited to one",
                       association->partition);
    } else if (strcmp(association->account, "root") == 0 &&
               ((*parent && strcmp(parent, "root") != 0) ||
                association->shares == MR_PARENT_SHARES)) {
        return mr_fail(err, MR_EINVAL, "the top of the tree has no parent");
    }
    return 0;
}

static int check_numbers(const mr_association *association, mr_error *err)
{
    if (association->shares < MR_PARENT_SHARES || association->shares > UINT32_MAX)
        return mr_fail(err, MR_EINVAL,
                       "shares is %" PRId64 ": expected 0 to %" PRIu32 ", or parent",
                       association->shares, UINT32_MAX);
    if (association->priority != MR_UNSET &&
        (association->priority < 0 || association->priority > UINT32_MAX))
        return mr_fail(err, MR_EINVAL, "priority is %" PRId64 ": expected 0 to %" PRIu32,
                       association->priority, UINT32_MAX);
    if (!(association->usage >= 0 && association->usage <= LARGEST_USAGE))
        return mr_fail(err, MR_EINVAL, "usage is %g: expected 0 to %g", association->usage,
                       LARGEST_USAGE);
    if (!(association->stated_factor <= 1))
        return mr_fail(err, MR_EINVAL, "stated_factor is %g: expected 1 at most",
                       association->stated_factor);
    return 0;
}

static int check(const mr_association *association, mr_error *err)
{
    if (!*mr_or_empty(association->account))
        return mr_fail(err, MR_EINVAL, "an association needs an account");
    if (check_place(association, err) == 0 && check_numbers(association, err) == 0)
        return 0;
    if (*mr_or_empty(association->user))
        return mr_fail_at(err, "user '%s' of account '%s'", association->user,
                          association->account);
    return mr_fail_at(err, "account '%s'", association->account);
}

/* Whether two versions of an association agree in all that fair share reads. Size 0 is unset. */
static bool shares_alike(const mr_association *old, const mr_association *fresh)
{
    return old->size && old->shares == fresh->shares && old->usage == fresh->usage &&
           strcmp(old->parent, fresh->parent) == 0;
}

int mr_tree_set(mr_shares *tree, const mr_association *association, mr_error *err)
{
    mr_association ours = *association;
    key names;
    if (check(&ours, err) < 0 ||
        (names.account = mr_symbols_keep(&tree->names, &ours.account, err)) == MR_NONE ||
        (names.user = mr_symbols_keep(&tree->names, &ours.user, err)) == MR_NONE ||
        (names.partition = mr_symbols_keep(&tree->names, &ours.partition, err)) == MR_NONE ||
        mr_symbols_keep(&tree->names, &ours.parent, err) == MR_NONE ||
        MR_RESERVE(tree->given, tree->capacity, mr_symbols_end(&tree->keys) + 1, err) < 0)
        return -1;
    uint32_t index = mr_symbols_add_bytes(&tree->keys, &names, sizeof names);
    if (index == MR_NONE)
        return mr_fail_memory(err);

    if (tree->has_stated && !shares_alike(&tree->given[index], &ours)) {
        mr_tree_forget_stated(tree);
        ours.stated_factor = -1;
    }
    tree->given[index] = ours;
    tree->has_stated |= ours.stated_factor >= 0;
    tree->has_partitions |= names.partition != 0;
    return 0;
}

void mr_tree_forget_stated(mr_shares *tree)
{
    for (size_t i = 1; tree->has_stated && i < mr_symbols_end(&tree->keys); i++)
        tree->given[i].stated_factor = -1;
    tree->has_stated = tree->is_current = false;
}

uint32_t mr_tree_index(const mr_shares *tree, const char *account, const char *user,
                       const char *partition)
{
    const mr_symbols *names = &tree->names;
    return index_of(tree, (key){mr_symbols_find(names, account), mr_symbols_find(names, user),
                                mr_symbols_find(names, partition)});
}

bool mr_shares_configured(const mr_shares *shares)
{
    return shares->keys.count > MR_ROOT;
}

uint32_t mr_shares_find(const mr_shares *shares, const char *account, const char *user,
                        const char *partition)
{
    if (!mr_shares_configured(shares) || !*mr_or_empty(user))
        return 0;
    const mr_symbols *names = &shares->names;
    key anywhere = {mr_symbols_find(names, account), mr_symbols_find(names, user), 0};
    if (shares->has_partitions) {
        key there = {anywhere.account, anywhere.user, mr_symbols_find(names, partition)};
        uint32_t index = index_of(shares, there);
        if (index)
            return index;
    }
    return index_of(shares, anywhere);
}
