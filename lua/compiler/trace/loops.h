/* The two kinds of `for`, which are unrolled. */
#ifndef MR_LUA_COMPILER_TRACE_LOOPS_H
#define MR_LUA_COMPILER_TRACE_LOOPS_H

#include "lua/compiler/trace/calls.h"

/* Checks the three values of a numeric `for`, and returns the first value of its variable. */
mr_value *mr_begin_counting(mr_tracer *t, mr_value *first, mr_value *limit, mr_value *step);
/* Where the loop has a trip for `index`. */
mr_ref mr_is_within_limit(mr_tracer *t, mr_value *index, mr_value *limit, mr_value *step);

/* Ends a call of ipairs, pairs or gmatch with a loop's iterator and its subject. */
void mr_begin_iterating(mr_tracer *t, mr_call *call, mr_atom iterator, mr_value *subject);
/* Result number `result`, from 0, of the iterator on trip number `trip`, from 1. */
mr_value *mr_iterate(mr_tracer *t, mr_atom iterator, mr_value *subject, int64_t trip, int result);

#endif
