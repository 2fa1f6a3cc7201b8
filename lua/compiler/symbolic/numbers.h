/* Lua's numbers, as doubles. Lua's integers have 64 bits, wrap, and have no -0. So each result
 * carries a condition that says where it is an integer, and a row bails out if one reaches 2^53. */
#pragma once

#include "lua/compiler/symbolic/values.h"

typedef enum {
    MR_LC_NUMBERS_ONLY,
    MR_LC_NUMERALS_TOO, /* Strings such as "10", which arithmetic accepts. */
} mr_lc_coercion;

/* Rows where the value is not a number bail out. A constant integer may be inexact as a double: its
 * bound then says so, and mr_lc_exact makes its rows bail out. */
mr_lc_num mr_lc_coerce(mr_lc_tracer *t, mr_lc_value *value, mr_lc_coercion coercion);
#define mr_lc_to_num(t, value) mr_lc_coerce(t, value, MR_LC_NUMBERS_ONLY)
mr_lc_num mr_lc_exact(mr_lc_tracer *t, mr_lc_num number);

/* `atom` must be a number, or an expression that is assumed to be one. */
mr_lc_num mr_lc_num_of(mr_lc_tracer *t, mr_lc_atom atom);
mr_lc_atom mr_lc_atom_of_num(mr_lc_tracer *t, mr_lc_num number);
mr_lc_num mr_lc_select_num(mr_lc_tracer *t, mr_lc_ref condition, mr_lc_num yes, mr_lc_num no);
mr_lc_num mr_lc_float(mr_lc_ref value);
/* `value` is whole wherever `is_integer` holds, and no farther from 0 than `bound`. */
mr_lc_num mr_lc_make_num(mr_lc_tracer *t, mr_lc_ref value, mr_lc_ref is_integer, double bound);

/* `op` is one of lua_arith's. A unary one ignores `b`. */
mr_lc_num mr_lc_num_arith(mr_lc_tracer *t, int op, mr_lc_num a, mr_lc_num b);
/* `op` is MR_OP_LESS, MR_OP_LESS_EQUAL or MR_OP_EQUAL. */
mr_lc_ref mr_lc_num_compare(mr_lc_tracer *t, mr_op op, mr_lc_num a, mr_lc_num b);
/* Returns the condition under which the number has no fraction. Infinities have none. */
mr_lc_ref mr_lc_is_whole(mr_lc_tracer *t, mr_lc_num number);
mr_lc_ref mr_lc_is_zero(mr_lc_tracer *t, mr_lc_num number);
