/* Which rows of a ranking someone wants to see. */
#ifndef MR_EXPLAIN_FILTER_H
#define MR_EXPLAIN_FILTER_H

#include "util/comma_list.h"

/* Each is names with commas, or NULL for all. */
typedef struct {
    const char *users;
    const char *accounts;
    const char *partitions;
} mr_filter;

static inline bool mr_filter_admits(const char *list, const char *name)
{
    return !list || mr_position_in_list(list, mr_or_empty(name)) != SIZE_MAX;
}

#endif
