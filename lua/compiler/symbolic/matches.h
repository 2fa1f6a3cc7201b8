/* Iteration over the matches of a pattern, by gmatch or gsub. `matches` is always the list of
 * matches, which Lua computes once for each distinct string. */
#pragma once

#include "lua/compiler/symbolic/calls.h"

typedef struct mr_lc_matcher mr_lc_matcher;

/* Returns capture `result` (from 0) of match `trip` (from 1), or nil past the last match. */
mr_lc_value *mr_lc_capture_of(mr_lc_tracer *t, mr_lc_value *matches, int64_t trip, int result);

/* Returns a gmatch iterator that can be stored and called like any function. */
mr_lc_value *mr_lc_new_matcher(mr_lc_tracer *t, mr_lc_value *matches);
void mr_lc_call_matcher(mr_lc_tracer *t, const mr_lc_matcher *matcher, mr_lc_call *call);

/* Calls a function of `count` parameters with each match, as gsub does. Rows where it returns a
 * replacement bail out. */
void mr_lc_visit_matches(mr_lc_tracer *t, mr_lc_value *matches, mr_lc_value *function, int count);
