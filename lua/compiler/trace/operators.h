/* Lua's operators on symbolic values. */
#ifndef MR_LUA_COMPILER_TRACE_OPERATORS_H
#define MR_LUA_COMPILER_TRACE_OPERATORS_H

#include "lua/compiler/trace/values.h"

/* `op` is one of lua_arith's. A unary one ignores `b`. */
mr_value *mr_arithmetic(mr_tracer *t, int op, mr_value *a, mr_value *b);
/* `op` is one of lua_compare's. */
mr_ref mr_compare(mr_tracer *t, int op, mr_value *a, mr_value *b);
mr_ref mr_atoms_equal(mr_tracer *t, mr_atom a, mr_atom b);
mr_value *mr_concatenate(mr_tracer *t, mr_value *a, mr_value *b);

#endif
