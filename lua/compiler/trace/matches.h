/* The ways to go through the matches of a pattern. `matches` is always the list of them that Lua
 * makes, by gmatch, once for each distinct text. */
#ifndef MR_LUA_COMPILER_TRACE_MATCHES_H
#define MR_LUA_COMPILER_TRACE_MATCHES_H

#include "lua/compiler/trace/calls.h"

typedef struct mr_lc_matcher mr_lc_matcher;

/* Capture number `result`, from 0, of match number `trip`, from 1; nil past the last match. */
mr_lc_value *mr_lc_capture_of(mr_lc_tracer *t, mr_lc_value *matches, int64_t trip, int result);

/* An iterator that can be kept and called like any function. */
mr_lc_value *mr_lc_new_matcher(mr_lc_tracer *t, mr_lc_value *matches);
void mr_lc_call_matcher(mr_lc_tracer *t, const mr_lc_matcher *matcher, mr_lc_call *call);

/* Calls a function that takes `count` arguments with each match, as gsub does. Rows where it gives
 * a replacement are left undecided. */
void mr_lc_visit_matches(mr_lc_tracer *t, mr_lc_value *matches, mr_lc_value *function, int count);

#endif
