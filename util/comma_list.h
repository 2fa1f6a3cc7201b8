/* Comma-separated lists, such as "debug, gpu". */
#ifndef MR_UTIL_COMMA_LIST_H
#define MR_UTIL_COMMA_LIST_H

#include "util/error.h"

/* The position of `name` in the list, from 0, or SIZE_MAX. Spaces around an item do not count. */
size_t mr_position_in_list(const char *list, const char *name);

#endif
