/* Unrolling of the numeric and the generic `for`. A trip is one iteration of a loop. */
#pragma once

#include "lua/compiler/symbolic/calls.h"

/* Checks the three values of a numeric `for`, and returns the first value of its variable. */
mr_lc_value *mr_lc_begin_numeric_for(mr_lc_tracer *t, mr_lc_value *first, mr_lc_value *limit,
                                     mr_lc_value *step);
/* Returns the condition under which the loop has a trip for `index`. */
mr_lc_ref mr_lc_is_within_limit(mr_lc_tracer *t, mr_lc_value *index, mr_lc_value *limit,
                                mr_lc_value *step);

/* Ends a call of ipairs, pairs or gmatch with a loop's iterator and its subject. */
void mr_lc_begin_generic_for(mr_lc_tracer *t, mr_lc_call *call, mr_lc_atom iterator,
                             mr_lc_value *subject);
/* Returns the iterator's result number `result` (from 0) on trip number `trip` (from 1). */
mr_lc_value *mr_lc_iterate(mr_lc_tracer *t, mr_lc_atom iterator, mr_lc_value *subject, int64_t trip,
                           int result);
