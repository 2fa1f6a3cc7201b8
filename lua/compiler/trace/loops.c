#include "lua/compiler/trace/loops.h"

#include "lua/compiler/trace/indexing.h"
#include "lua/compiler/trace/matches.h"
#include "lua/compiler/trace/numbers.h"
#include "lua/compiler/trace/partial_eval.h"
#include "lua/compiler/trace/traversals.h"

enum { PAIRS_MAX = 10000 };

static mr_known step_of(mr_tracer *t, mr_value *step)
{
    mr_known known;
    if (!mr_is_known(t, step, &known))
        mr_reject_value(t->work, "the step of its loop depends on the job");
    return known;
}

static void doubt_nan(mr_tracer *t, mr_num number)
{
    mr_doubt(t, mr_not(t->graph, mr_binary(t->graph, MR_OP_EQUAL, number.value, number.value)));
}

mr_value *mr_begin_counting(mr_tracer *t, mr_value *first, mr_value *limit, mr_value *step)
{
    if (step_of(t, step).type != LUA_TNUMBER)
        return mr_give_up(t);
    mr_num index = mr_exact(t, mr_to_num(t, first, MR_NUMBERS_ONLY));
    mr_num stride = mr_exact(t, mr_to_num(t, step, MR_NUMBERS_ONLY));
    if (mr_is_zero(t, stride) == MR_TRUE)
        return mr_give_up(t);
    doubt_nan(t, index);
    doubt_nan(t, stride);
    doubt_nan(t, mr_to_num(t, limit, MR_NUMBERS_ONLY));
    return mr_number_value(t, stride.is_integer == MR_TRUE ? index : mr_float(index.value));
}

mr_ref mr_is_within_limit(mr_tracer *t, mr_value *index, mr_value *limit, mr_value *step)
{
    mr_known stride = step_of(t, step);
    mr_num at = mr_exact(t, mr_to_num(t, index, MR_NUMBERS_ONLY));
    mr_num end = mr_to_num(t, limit, MR_NUMBERS_ONLY);
    bool ascends = stride.is_integer ? stride.integer > 0 : stride.real > 0;
    return mr_num_compare(t, MR_OP_LESS_EQUAL, ascends ? at : end, ascends ? end : at);
}

void mr_begin_iterating(mr_tracer *t, mr_call *call, mr_atom iterator, mr_value *subject)
{
    if (!call->begins_loop)
        mr_reject_value(t->work, "it uses an iterator elsewhere than at the head of a `for`");
    if (iterator.kind == MR_ATOM_IPAIRS)
        subject = mr_enumerate(t, subject, MR_FEW_TABLES);
    if (iterator.kind == MR_ATOM_PAIRS)
        subject = mr_begin_traversal(t, subject);
    mr_return(t, call, MR_VALUES(mr_value_of(t, iterator), subject));
}

static void call_library(mr_tracer *t, int argument_count, int result_count)
{
    if (t->request->call(t->request->host, argument_count, result_count) != LUA_OK)
        mr_reject_value(t->work, "its loop over a table fails");
}

/* Replaces the table at the top of the stack with a list of its keys, as `order` gives them. */
static void list_keys(mr_tracer *t, mr_known order)
{
    lua_State *lua = t->work->lua;
    int table = lua_gettop(lua), list = table + 1, iterator = table + 2;
    lua_newtable(lua);
    mr_push_known(lua, order);
    lua_pushvalue(lua, table);
    if (strcmp(mr_library_name(t, order), "next") == 0)
        lua_pushnil(lua);
    else
        call_library(t, 1, 3);
    for (lua_Integer count = 1;; count++) {
        if (count > PAIRS_MAX)
            mr_refuse_size(t->work);
        lua_pushvalue(lua, iterator);
        lua_pushvalue(lua, iterator + 1);
        lua_rotate(lua, -3, 2);
        call_library(t, 2, 1);
        if (lua_isnil(lua, -1))
            break;
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, list, count);
    }
    lua_settop(lua, list);
    lua_remove(lua, table);
}

static mr_known keys_of(mr_tracer *t, mr_atom table, mr_known order)
{
    lua_State *lua = t->work->lua;
    if (table.kind == MR_ATOM_TABLE) {
        mr_table_push_keys(t, table.table);
        list_keys(t, order);
        return mr_pop_known(lua);
    }
    /* The pins have room for such notes under negative numbers. */
    lua_Integer note = -(table.known.integer << 32 | order.integer);
    if (lua_rawgeti(lua, MR_PINS, note) == LUA_TNIL) {
        lua_pop(lua, 1);
        mr_fold_place(t, (mr_place){.kind = MR_PLACE_CONTENTS, .owner = table.known});
        mr_push_known(lua, table.known);
        list_keys(t, order);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, MR_PINS, note);
    }
    return mr_pop_known(lua);
}

typedef struct {
    mr_atom iterator;
    int64_t trip;
    int result;
} position;

static mr_value *next_in_list(mr_tracer *t, mr_value *list, const position *at)
{
    mr_value *index = mr_integer_value(t, at->trip), *item = mr_index(t, list, index);
    if (at->result > 0)
        return at->result == 1 ? item : t->nil;
    if (mr_settle(t, item)->count == 0)
        return t->failure;
    return mr_choose(t, mr_has_type(t, item, LUA_TNIL), t->nil, index);
}

static mr_value *next_pair(mr_tracer *t, mr_atom table, const position *at)
{
    if (table.kind == MR_ATOM_TRAVERSAL)
        return mr_traverse(t, table.traversal, at->trip, at->result);
    mr_value *subject = mr_value_of(t, table);
    if (table.kind == MR_ATOM_TABLE && mr_table_is_list(table.table)) {
        mr_table_length(t, table.table); /* It would end at a hole, which pairs does not. */
        return next_in_list(t, subject, at);
    }
    if (table.kind == MR_ATOM_TERM || mr_atom_types(t, table) == MR_TYPE_SET(LUA_TUSERDATA))
        mr_reject_value(t->work,
                        "it calls pairs on something whose keys cannot be told beforehand");
    if (mr_atom_types(t, table) != MR_TYPE_SET(LUA_TTABLE))
        return mr_give_up(t);
    mr_value *key =
        mr_known_value(t, mr_list_item(t, keys_of(t, table, at->iterator.known), (size_t)at->trip));
    return at->result == 0 ? key : at->result == 1 ? mr_index(t, subject, key) : t->nil;
}

static mr_value *iterate_atom(mr_tracer *t, const mr_atom *subject, const void *data)
{
    const position *at = data;
    if (at->iterator.kind == MR_ATOM_PAIRS)
        return next_pair(t, *subject, at);
    if (at->iterator.kind == MR_ATOM_IPAIRS)
        return next_in_list(t, mr_value_of(t, *subject), at);
    return mr_capture_of(t, mr_value_of(t, *subject), at->trip, at->result);
}

mr_value *mr_iterate(mr_tracer *t, mr_atom iterator, mr_value *subject, int64_t trip, int result)
{
    return mr_for_each_case(t, MR_VALUES(subject), iterate_atom,
                            &(position){iterator, trip, result});
}
