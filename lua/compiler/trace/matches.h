/* The ways to go through the matches of a pattern. `matches` is always the list of them that Lua
 * makes, by gmatch, once for each distinct text. */
#ifndef MR_LUA_COMPILER_TRACE_MATCHES_H
#define MR_LUA_COMPILER_TRACE_MATCHES_H

#include "lua/compiler/trace/calls.h"

typedef struct mr_matcher mr_matcher;

/* Capture number `result`, from 0, of match number `trip`, from 1; nil past the last match. */
mr_value *mr_capture_of(mr_tracer *t, mr_value *matches, int64_t trip, int result);

/* An iterator that can be kept and called like any function. */
mr_value *mr_new_matcher(mr_tracer *t, mr_value *matches);
void mr_call_matcher(mr_tracer *t, const mr_matcher *matcher, mr_call *call);

/* Calls a function that takes `count` arguments with each match, as gsub does. Rows where it gives
 * a replacement are left undecided. */
void mr_visit_matches(mr_tracer *t, mr_value *matches, mr_value *function, int count);

#endif
