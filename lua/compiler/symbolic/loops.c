#include "lua/compiler/symbolic/loops.h"

#include "lua/compiler/symbolic/indexing.h"
#include "lua/compiler/symbolic/matches.h"
#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/partial_eval.h"
#include "lua/compiler/symbolic/persistent.h"
#include "lua/compiler/symbolic/traversals.h"
#include "lua/sandbox/sorted_keys.h"

static mr_lc_const step_of(mr_lc_tracer *t, mr_lc_value *step)
{
    mr_lc_const constant;
    if (!mr_lc_is_const(t, step, &constant))
        mr_lc_reject(t->unit, "the step of its loop depends on the job");
    return constant;
}

static void bail_if_nan(mr_lc_tracer *t, mr_lc_num number)
{
    mr_lc_require(t, mr_lc_binary(t->graph, MR_OP_EQUAL, number.value, number.value));
}

mr_lc_value *mr_lc_begin_numeric_for(mr_lc_tracer *t, mr_lc_value *first, mr_lc_value *limit,
                                     mr_lc_value *step)
{
    if (step_of(t, step).type != LUA_TNUMBER)
        return mr_lc_bail(t);
    mr_lc_num index = mr_lc_exact(t, mr_lc_to_num(t, first));
    mr_lc_num stride = mr_lc_exact(t, mr_lc_to_num(t, step));
    if (mr_lc_is_zero(t, stride) == MR_LC_TRUE)
        return mr_lc_bail(t);
    bail_if_nan(t, index);
    bail_if_nan(t, stride);
    bail_if_nan(t, mr_lc_to_num(t, limit));
    return mr_lc_number(t, stride.is_integer == MR_LC_TRUE ? index : mr_lc_float(index.value));
}

mr_lc_ref mr_lc_is_within_limit(mr_lc_tracer *t, mr_lc_value *index, mr_lc_value *limit,
                                mr_lc_value *step)
{
    mr_lc_const stride = step_of(t, step);
    mr_lc_num at = mr_lc_exact(t, mr_lc_to_num(t, index));
    mr_lc_num end = mr_lc_to_num(t, limit);
    bool ascends = stride.is_integer ? stride.integer > 0 : stride.real > 0;
    return mr_lc_num_compare(t, MR_OP_LESS_EQUAL, ascends ? at : end, ascends ? end : at);
}

void mr_lc_begin_generic_for(mr_lc_tracer *t, mr_lc_call *call, mr_lc_atom iterator,
                             mr_lc_value *subject)
{
    if (!call->begins_loop)
        mr_lc_reject(t->unit, "it uses an iterator elsewhere than at the head of a `for`");
    if (iterator.kind == MR_LC_ATOM_IPAIRS)
        subject = mr_lc_enumerate(t, subject, MR_LC_FEW_TABLES);
    if (iterator.kind == MR_LC_ATOM_PAIRS)
        subject = mr_lc_begin_traversal(t, subject);
    mr_lc_return(t, call, MR_LC_VALUES(mr_lc_value_of(t, iterator), subject));
}

/* Returns the keys in the order of `pairs`, at the odd places of a list. */
static mr_lc_const keys_of(mr_lc_tracer *t, mr_lc_atom table)
{
    if (table.kind != MR_LC_ATOM_TABLE)
        return mr_lc_persistent_keys(t, table.constant);
    mr_lc_table_push_keys(t, table.table);
    mr_list_contents(t->unit->lua, t->unit->sorts_keys);
    return mr_lc_pop_const(t->unit->lua);
}

typedef struct {
    mr_lc_atom iterator;
    int64_t trip;
    int result;
} position;

static mr_lc_value *next_in_list(mr_lc_tracer *t, mr_lc_value *list, const position *at)
{
    mr_lc_value *index = mr_lc_integer(t, at->trip), *item = mr_lc_index(t, list, index);
    if (at->result > 0)
        return at->result == 1 ? item : t->nil;
    if (mr_lc_resolve(t, item)->count == 0)
        return t->failure;
    return mr_lc_choose(t, mr_lc_has_type(t, item, LUA_TNIL), t->nil, index);
}

static mr_lc_value *next_pair(mr_lc_tracer *t, mr_lc_atom table, const position *at)
{
    if (table.kind == MR_LC_ATOM_TRAVERSAL)
        return mr_lc_traverse(t, table.traversal, at->trip, at->result);
    mr_lc_value *subject = mr_lc_value_of(t, table);
    if (table.kind == MR_LC_ATOM_TABLE && mr_lc_table_is_list(table.table)) {
        mr_lc_table_length(t, table.table); /* Bails out at a hole, where pairs would go on. */
        return next_in_list(t, subject, at);
    }
    if (table.kind == MR_LC_ATOM_EXPR || mr_lc_atom_types(t, table) == MR_LC_TYPE(LUA_TUSERDATA))
        mr_lc_reject(t->unit, "it calls pairs on something whose keys cannot be told beforehand");
    if (mr_lc_atom_types(t, table) != MR_LC_TABLE)
        return mr_lc_bail(t);
    mr_lc_value *key =
        mr_lc_const_value(t, mr_lc_list_item(t, keys_of(t, table), 2 * (size_t)at->trip - 1));
    return at->result == 0 ? key : at->result == 1 ? mr_lc_index(t, subject, key) : t->nil;
}

static mr_lc_value *iterate_atom(mr_lc_tracer *t, const mr_lc_atom *subject, const void *data)
{
    const position *at = data;
    if (at->iterator.kind == MR_LC_ATOM_PAIRS)
        return next_pair(t, *subject, at);
    if (at->iterator.kind == MR_LC_ATOM_IPAIRS)
        return next_in_list(t, mr_lc_value_of(t, *subject), at);
    return mr_lc_capture_of(t, mr_lc_value_of(t, *subject), at->trip, at->result);
}

mr_lc_value *mr_lc_iterate(mr_lc_tracer *t, mr_lc_atom iterator, mr_lc_value *subject, int64_t trip,
                           int result)
{
    return mr_lc_map_cases(t, MR_LC_VALUES(subject), iterate_atom,
                           &(position){iterator, trip, result});
}
