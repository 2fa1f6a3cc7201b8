/* Which rows of a ranking someone wants to see. */
#ifndef MR_FORMATS_FILTER_H
#define MR_FORMATS_FILTER_H

#include "engine/common.h"

/* Each is names with commas, or NULL for all. */
typedef struct {
    const char *users;
    const char *accounts;
    const char *partitions;
} mr_filter;

/* Where `name` stands in a list of names with commas, from 0; SIZE_MAX if it is not there. Spaces
 * around a name in the list do not count. */
size_t mr_position_in_list(const char *list, const char *name);

static inline bool mr_filter_admits(const char *list, const char *name)
{
    return !list || mr_position_in_list(list, mr_or_empty(name)) != SIZE_MAX;
}

#endif
