/* Partial evaluation of the operations that only Lua can do, and of reads of the policy's state.
 * They are folded at compile time if they can be, and otherwise deferred as expressions
 * (expr.h). */
#pragma once

#include "lua/compiler/symbolic/values.h"

typedef struct {
    mr_lc_expr_op op;
    size_t count;   /* The number of operands. */
    uint32_t types; /* The Lua types that the result can have. */
    bool may_fail;
} mr_lc_lua_op;

/* Folds or defers the mr_lc_lua_op in `data`. It is an mr_lc_atom_function. */
mr_lc_value *mr_lc_eval(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data);
mr_lc_value *mr_lc_text_value(mr_lc_tracer *t, uint32_t column);

mr_lc_ref mr_lc_expr_property(mr_lc_tracer *t, uint32_t expr, mr_lc_property property);
mr_lc_ref mr_lc_expr_has_type(mr_lc_tracer *t, uint32_t expr, int type);

/* If the condition and both atoms come from one lookup, replaces `no` with the expression that
 * chooses between them, and returns true. */
bool mr_lc_merge_exprs(mr_lc_tracer *t, mr_lc_ref condition, mr_lc_atom yes, mr_lc_atom *no);

/* Reads what a field or an upvalue held before the call: at run time if it is volatile, and
 * otherwise now. */
mr_lc_value *mr_lc_read_location(mr_lc_tracer *t, mr_lc_location location);
/* Reads any location now, and records the dependency. */
mr_lc_const mr_lc_fold_location(mr_lc_tracer *t, mr_lc_location location);
mr_lc_const mr_lc_fold_contents(mr_lc_tracer *t, mr_lc_const table);
/* Whether the location is volatile, and so should be read at run time. */
bool mr_lc_should_defer(mr_lc_tracer *t, mr_lc_location location);
/* Returns item `index` of a list that the compiler has made. */
mr_lc_const mr_lc_list_item(mr_lc_tracer *t, mr_lc_const list, size_t index);
/* Returns item `index` of a list that may be a deferred expression. */
mr_lc_value *mr_lc_list_value(mr_lc_tracer *t, mr_lc_value *list, int64_t index, uint32_t types);

/* Splits each expression in `value` into one case for each table or function of the policy that it
 * can be; rows where it is anything else bail out. An expression with more than `most` candidates,
 * or with none, is unchanged. */
mr_lc_value *mr_lc_enumerate(mr_lc_tracer *t, mr_lc_value *value, size_t most);
/* Like mr_lc_enumerate, for the strings that the policy's tables hold. */
mr_lc_value *mr_lc_enumerate_strings(mr_lc_tracer *t, mr_lc_atom atom, size_t most);
