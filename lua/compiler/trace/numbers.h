/* Lua's numbers, as doubles. Lua's integers have 64 bits, wrap, and have no -0; so each result
 * carries a condition that says where it is an integer, and a row where an integer would reach
 * 2^53 is left undecided. */
#ifndef MR_LUA_COMPILER_TRACE_NUMBERS_H
#define MR_LUA_COMPILER_TRACE_NUMBERS_H

#include "lua/compiler/trace/values.h"

typedef enum {
    MR_NUMBERS_ONLY,
    MR_NUMERALS_TOO, /* Strings such as "10", which arithmetic accepts. */
} mr_coercion;

/* Rows where it is not a number are left undecided. An integer that is known may be inexact: its
 * bound then says so, and mr_exact leaves its rows undecided. */
mr_num mr_to_num(mr_tracer *t, mr_value *value, mr_coercion coercion);
mr_num mr_exact(mr_tracer *t, mr_num number);

/* `atom` is a number, known or not, or a term that is taken to be one. */
mr_num mr_num_of(mr_tracer *t, mr_atom atom);
mr_atom mr_atom_of_num(mr_tracer *t, mr_num number);
mr_num mr_select_num(mr_tracer *t, mr_ref condition, mr_num yes, mr_num no);
mr_num mr_float(mr_ref value);
/* `value` is whole wherever `is_integer` holds, and no farther from 0 than `bound`. */
mr_num mr_make_num(mr_tracer *t, mr_ref value, mr_ref is_integer, double bound);

/* `op` is one of lua_arith's. A unary one ignores `b`. */
mr_num mr_num_arithmetic(mr_tracer *t, int op, mr_num a, mr_num b);
/* `op` is MR_OP_LESS, MR_OP_LESS_EQUAL or MR_OP_EQUAL. */
mr_ref mr_num_compare(mr_tracer *t, mr_op op, mr_num a, mr_num b);
/* Where it has no fraction. Infinities have none. */
mr_ref mr_is_whole(mr_tracer *t, mr_num number);
mr_ref mr_is_zero(mr_tracer *t, mr_num number);

#endif
