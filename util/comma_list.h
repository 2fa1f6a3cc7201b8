/* Comma-separated lists, such as "debug, gpu". Spaces around an item are not part of it, empty
 * items are skipped, and NULL is an empty list.
 *
 *     MR_FOR_EACH_ITEM (name, job->partitions)
 *         printf("%.*s\n", (int)name.length, name.start);
 */
#pragma once

#include "util/error.h"

#include <string.h>

/* An item points into its list, so it does not end with a NUL. */
typedef struct {
    const char *start;
    size_t length;
} mr_item;

/* Advances `item` to the next one, which ends at any of `separators`. Returns false at the end. */
bool mr_next_item(mr_item *item, const char *separators);

#define MR_FOR_EACH_ITEM(item, list)                                                               \
    for (mr_item item = {.start = mr_or_empty(list)}; mr_next_item(&(item), ",");)
/* For lists of keywords or addresses, which a space separates as well as a comma. */
#define MR_FOR_EACH_WORD(item, list)                                                               \
    for (mr_item item = {.start = mr_or_empty(list)}; mr_next_item(&(item), ", ");)

static inline bool mr_item_is(mr_item item, const char *name)
{
    return strncmp(item.start, name, item.length) == 0 && !name[item.length];
}

/* A copy of an item that ends with a NUL, cut if it is too long: mr_item_string(item).text. */
typedef struct {
    char text[256];
} mr_item_copy;
mr_item_copy mr_item_string(mr_item item);

/* Returns the position of `name` in the list, from 0, or SIZE_MAX. An empty list matches the
 * empty name, which is how a job without a partition is in the unnamed one. */
size_t mr_position_in_list(const char *list, const char *name);
/* Returns whether an item equals the `length` bytes at `name`, ignoring letter case. */
bool mr_list_has_any_case(const char *list, const char *name, size_t length);
