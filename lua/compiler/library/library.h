/* Lua's standard library, on symbolic values. */
#pragma once

#include "lua/compiler/symbolic/calls.h"

typedef struct {
    mr_lc_tracer *t;
    mr_lc_call *call;
    mr_lc_const function;
    unsigned detail; /* From the function's entry in its table. */
} mr_lc_library_call;

typedef struct {
    const char *name;
    void (*trace)(const mr_lc_library_call *c);
    unsigned detail;
} mr_lc_library_function;

/* Each table ends with a NULL name. */
extern const mr_lc_library_function mr_lc_math_functions[];
extern const mr_lc_library_function mr_lc_table_functions[];

bool mr_lc_may_format_fail(const mr_lc_library_call *c);

static inline mr_lc_value *mr_lc_argument(const mr_lc_library_call *c, size_t index)
{
    return mr_lc_value_at(c->t, c->call->arguments, index);
}

static inline bool mr_lc_is_absent(const mr_lc_library_call *c, size_t index)
{
    return mr_lc_has_type(c->t, mr_lc_argument(c, index), LUA_TNIL) == MR_LC_TRUE;
}

static inline void mr_lc_return_one(const mr_lc_library_call *c, mr_lc_value *result)
{
    mr_lc_return(c->t, c->call, MR_LC_VALUES(result));
}
