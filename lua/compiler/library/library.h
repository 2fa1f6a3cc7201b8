/* Lua's standard library, on symbolic values. */
#ifndef MR_LUA_COMPILER_LIBRARY_LIBRARY_H
#define MR_LUA_COMPILER_LIBRARY_LIBRARY_H

#include "lua/compiler/trace/calls.h"

typedef struct {
    mr_tracer *t;
    mr_call *call;
    mr_known function;
    unsigned detail; /* From its row. */
} mr_library_call;

typedef struct {
    const char *name;
    void (*trace)(const mr_library_call *c);
    unsigned detail;
} mr_library_function;

/* Each ends with a NULL name. */
extern const mr_library_function mr_math_functions[];
extern const mr_library_function mr_table_functions[];

bool mr_may_format_fail(const mr_library_call *c);

static inline mr_value *mr_argument(const mr_library_call *c, size_t index)
{
    return mr_value_at(c->t, c->call->arguments, index);
}

static inline void mr_return_one(const mr_library_call *c, mr_value *result)
{
    mr_return(c->t, c->call, MR_VALUES(result));
}

#endif
