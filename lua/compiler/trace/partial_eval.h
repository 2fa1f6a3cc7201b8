/* Operations that are left to Lua itself: done now if their operands are known, and otherwise put
 * off as terms. Also the reading of the policy's state, which is put off if it is restless. */
#ifndef MR_LUA_COMPILER_TRACE_PARTIAL_EVAL_H
#define MR_LUA_COMPILER_TRACE_PARTIAL_EVAL_H

#include "lua/compiler/trace/values.h"

typedef struct {
    mr_lc_expr_op op;
    size_t count;   /* Of operands. */
    uint32_t types; /* Those that the result can have. */
    bool may_fail;
} mr_lc_lua_op;

/* An mr_lc_atom_function whose `data` is an mr_lc_lua_op. */
mr_lc_value *mr_lc_eval(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data);
mr_lc_value *mr_lc_text_value(mr_lc_tracer *t, uint32_t column);

mr_lc_ref mr_lc_expr_property(mr_lc_tracer *t, uint32_t expr, mr_lc_property property);
mr_lc_ref mr_lc_expr_has_type(mr_lc_tracer *t, uint32_t expr, int type);

/* If one lookup gives the condition and both atoms, makes `no` the term that chooses between them,
 * and returns true. */
bool mr_lc_merge_exprs(mr_lc_tracer *t, mr_lc_ref condition, mr_lc_atom yes, mr_lc_atom *no);

/* A field or an upvalue. */
mr_lc_value *mr_lc_read_location(mr_lc_tracer *t, mr_lc_location location);
/* Any place, as it is now. */
mr_lc_const mr_lc_fold_location(mr_lc_tracer *t, mr_lc_location location);
/* Whether mr_lc_fold_location is to be avoided. */
bool mr_lc_should_defer(mr_lc_tracer *t, mr_lc_location location);
/* Item `index` of a list that the compiler has made. */
mr_lc_const mr_lc_list_item(mr_lc_tracer *t, mr_lc_const list, size_t index);
/* The same for a list that may be a term. */
mr_lc_value *mr_lc_list_value(mr_lc_tracer *t, mr_lc_value *list, int64_t index, uint32_t types);

/* Turns the terms in `value` that can be tables or functions of the policy's into a case for each
 * of those, and leaves undecided the rows where they are something else. A term with more than
 * `most` of them, or none, stays as it is. */
mr_lc_value *mr_lc_enumerate(mr_lc_tracer *t, mr_lc_value *value, size_t most);
/* The same for the strings that the policy's tables hold. */
mr_lc_value *mr_lc_enumerate_strings(mr_lc_tracer *t, mr_lc_atom atom, size_t most);

#endif
