/* How many steps Lua's pattern matcher would take, found without running it.
 *
 * The matcher backtracks and cannot be interrupted: "(.-)_(.-)_(.-)_x" takes minutes on a job name
 * of a thousand underscores. The steps that it would repeat can be counted once each.
 */
#pragma once

#include <stddef.h>

typedef enum { MR_SEARCH_FIRST, MR_SEARCH_GSUB, MR_SEARCH_GMATCH } mr_search_kind;

typedef struct {
    mr_search_kind kind;
    const char *subject;
    size_t length;
    size_t start; /* At most `length`. */
    const char *pattern;
    size_t pattern_length;
} mr_search;

/* An upper bound that does not look at the subject. O(pattern). */
double mr_rough_match_cost(const mr_search *search);

size_t mr_match_scratch_size(const mr_search *search);
/* The steps themselves; more for a pattern with %b or a back reference. O(pattern × subject). */
double mr_match_cost(const mr_search *search, void *scratch);
