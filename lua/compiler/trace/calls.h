/* Calls, all of which are expanded in place. */
#ifndef MR_LUA_COMPILER_TRACE_CALLS_H
#define MR_LUA_COMPILER_TRACE_CALLS_H

#include "lua/compiler/trace/heap.h"

/* A variable that a function has captured: one of the score's own, or else one that outlives it. */
typedef struct {
    mr_cell *cell;
    mr_place place;
    const char *name;
} mr_upvalue;

typedef struct mr_closure {
    const mr_prototype *prototype;
    mr_upvalue *upvalues;
} mr_closure;

/* How a call ends for some of the rows that made it. */
typedef struct mr_outcome {
    mr_ref path;
    int64_t cost;
    mr_values results;
    struct mr_outcome *next;
} mr_outcome;

typedef struct {
    mr_values arguments;
    int wanted;       /* How many results, or LUA_MULTRET. */
    bool begins_loop; /* Its results are those of a generic `for`. */
    mr_outcome *outcomes;
} mr_call;

/* Sets the call's outcomes: one for each number of results, and none if every row fails. */
void mr_trace_call(mr_tracer *t, mr_value *function, mr_call *call);
/* Ends the call for the rows of the present path. */
void mr_return(mr_tracer *t, mr_call *call, mr_values results);
/* The same for those of them where `condition` holds. */
void mr_return_if(mr_tracer *t, mr_call *call, mr_ref condition, mr_values results);

/* In execute.c. */
void mr_trace_closure(mr_tracer *t, const mr_closure *closure, mr_call *call);
/* In library.c. */
void mr_trace_library_call(mr_tracer *t, mr_known function, mr_call *call);
/* The name of a library function, as in "math.min", or "". */
const char *mr_library_name(mr_tracer *t, mr_known function);

#endif
