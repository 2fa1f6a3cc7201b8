/* Operations that are left to Lua itself: done now if their operands are known, and otherwise put
 * off as terms. Also the reading of the policy's state, which is put off if it is restless. */
#ifndef MR_LUA_COMPILER_TRACE_PARTIAL_EVAL_H
#define MR_LUA_COMPILER_TRACE_PARTIAL_EVAL_H

#include "lua/compiler/trace/values.h"

typedef struct {
    mr_term_op op;
    size_t count;   /* Of operands. */
    uint32_t types; /* Those that the result can have. */
    bool may_fail;
} mr_deferral;

/* An mr_atom_function whose `data` is an mr_deferral. */
mr_value *mr_defer(mr_tracer *t, const mr_atom *atoms, const void *data);
mr_value *mr_text_value(mr_tracer *t, uint32_t column);

mr_ref mr_term_aspect(mr_tracer *t, uint32_t term, mr_aspect aspect);
mr_ref mr_term_has_type(mr_tracer *t, uint32_t term, int type);

/* If one lookup gives the condition and both atoms, makes `no` the term that chooses between them,
 * and returns true. */
bool mr_merge_terms(mr_tracer *t, mr_ref condition, mr_atom yes, mr_atom *no);

/* A field or an upvalue. */
mr_value *mr_read_place(mr_tracer *t, mr_place place);
/* Any place, as it is now. */
mr_known mr_fold_place(mr_tracer *t, mr_place place);
/* Whether mr_fold_place is to be avoided. */
bool mr_should_put_off(mr_tracer *t, mr_place place);
/* Item `index` of a list that the compiler has made. */
mr_known mr_list_item(mr_tracer *t, mr_known list, size_t index);
/* The same for a list that may be a term. */
mr_value *mr_list_value(mr_tracer *t, mr_value *list, int64_t index, uint32_t types);

/* Turns the terms in `value` that can be tables or functions of the policy's into a case for each
 * of those, and leaves undecided the rows where they are something else. A term with more than
 * `most` of them, or none, stays as it is. */
mr_value *mr_enumerate(mr_tracer *t, mr_value *value, size_t most);
/* The same for the strings that the policy's tables hold. */
mr_value *mr_enumerate_strings(mr_tracer *t, mr_atom atom, size_t most);

#endif
