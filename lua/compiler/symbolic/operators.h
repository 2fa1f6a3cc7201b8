/* Lua's operators on symbolic values. */
#pragma once

#include "lua/compiler/symbolic/values.h"

/* `op` is one of lua_arith's. A unary one ignores `b`. */
mr_lc_value *mr_lc_arith(mr_lc_tracer *t, int op, mr_lc_value *a, mr_lc_value *b);
/* `op` is one of lua_compare's. */
mr_lc_ref mr_lc_compare(mr_lc_tracer *t, int op, mr_lc_value *a, mr_lc_value *b);
mr_lc_ref mr_lc_atoms_equal(mr_lc_tracer *t, mr_lc_atom a, mr_lc_atom b);
mr_lc_value *mr_lc_concat(mr_lc_tracer *t, mr_lc_value *a, mr_lc_value *b);
