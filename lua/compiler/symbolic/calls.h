/* Function calls. Every call is inlined: the callee is executed symbolically at the call site. */
#pragma once

#include "lua/compiler/symbolic/heap.h"

/* A captured variable: a `cell` if it is local to `score`, or else a `location` that outlives
 * it. */
typedef struct {
    mr_lc_cell *cell;
    mr_lc_location location;
    const char *name;
} mr_lc_upvalue;

typedef struct mr_lc_closure {
    const mr_lc_prototype *prototype;
    mr_lc_upvalue *upvalues;
} mr_lc_closure;

/* How a call ends for some of the rows that made it. */
typedef struct mr_lc_outcome {
    mr_lc_ref path;
    int64_t cost;
    mr_lc_values results;
    struct mr_lc_outcome *next;
} mr_lc_outcome;

typedef struct {
    mr_lc_values arguments;
    int wanted;       /* How many results, or LUA_MULTRET. */
    bool begins_loop; /* Its results are those of a generic `for`. */
    mr_lc_outcome *outcomes;
} mr_lc_call;

/* Sets the call's outcomes: one for each number of results, and none if every row fails. */
void mr_lc_trace_call(mr_lc_tracer *t, mr_lc_value *function, mr_lc_call *call);
/* Ends the call for the rows of the current path. */
void mr_lc_return(mr_lc_tracer *t, mr_lc_call *call, mr_lc_values results);
/* Ends the call for the rows of the current path where `condition` holds. */
void mr_lc_return_if(mr_lc_tracer *t, mr_lc_call *call, mr_lc_ref condition, mr_lc_values results);

/* Executes a Lua function. It is defined in execute.c. */
void mr_lc_trace_closure(mr_lc_tracer *t, const mr_lc_closure *closure, mr_lc_call *call);
/* Executes a library function. This and the next are defined in library.c. */
void mr_lc_trace_library_call(mr_lc_tracer *t, mr_lc_const function, mr_lc_call *call);
/* Returns the name of a library function, such as "math.min", or "" for any other function. */
const char *mr_lc_library_name(mr_lc_tracer *t, mr_lc_const function);
