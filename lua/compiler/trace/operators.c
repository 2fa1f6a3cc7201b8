#include "lua/compiler/trace/operators.h"

#include "lua/compiler/trace/numbers.h"
#include "lua/compiler/trace/partial_eval.h"

#define NUMBERS  MR_TYPE_SET(LUA_TNUMBER)
#define STRINGS  MR_TYPE_SET(LUA_TSTRING)
#define BOOLEANS MR_TYPE_SET(LUA_TBOOLEAN)

static bool would_raise(lua_State *lua, int op)
{
    int a_is_whole, b_is_whole;
    lua_tointegerx(lua, -2, &a_is_whole);
    lua_Integer b = lua_tointegerx(lua, -1, &b_is_whole);
    if (op >= LUA_OPBAND && op != LUA_OPUNM)
        return !a_is_whole || !b_is_whole;
    return (op == LUA_OPMOD || op == LUA_OPIDIV) && lua_isinteger(lua, -2) &&
           lua_isinteger(lua, -1) && b == 0;
}

/* Lua does it, so integers keep their 64 bits. */
static mr_value *fold_arithmetic(mr_tracer *t, int op, mr_known a, mr_known b)
{
    lua_State *lua = t->work->lua;
    int top = lua_gettop(lua);
    mr_push_known(lua, a);
    mr_push_known(lua, b);
    bool fails = would_raise(lua, op);
    if (!fails)
        lua_arith(lua, op);
    mr_known result = mr_pop_known(lua);
    lua_settop(lua, top);
    return fails ? mr_give_up(t) : mr_known_value(t, result);
}

mr_value *mr_arithmetic(mr_tracer *t, int op, mr_value *a, mr_value *b)
{
    if (op == LUA_OPUNM || op == LUA_OPBNOT)
        b = a;
    mr_known x, y;
    if (mr_is_known(t, a, &x) && x.type == LUA_TNUMBER && mr_is_known(t, b, &y) &&
        y.type == LUA_TNUMBER)
        return fold_arithmetic(t, op, x, y);
    mr_coercion coercion = op >= LUA_OPBAND && op != LUA_OPUNM ? MR_NUMBERS_ONLY : MR_NUMERALS_TOO;
    mr_num left = mr_to_num(t, a, coercion), right = mr_to_num(t, b, coercion);
    return mr_number_value(t, mr_num_arithmetic(t, op, left, right));
}

static mr_ref equal_to_number(mr_tracer *t, mr_atom atom, mr_num number)
{
    mr_graph *g = t->graph;
    mr_ref is_number = mr_atom_has_type(t, atom, LUA_TNUMBER);
    if (atom.kind == MR_ATOM_TERM) {
        mr_ref is_exact = mr_term_aspect(t, atom.term, MR_ASPECT_IS_NUMERIC);
        mr_doubt(t, mr_and(g, is_number, mr_not(g, is_exact)));
    }
    return mr_and(g, is_number, mr_num_compare(t, MR_OP_EQUAL, mr_num_of(t, atom), number));
}

mr_ref mr_atoms_equal(mr_tracer *t, mr_atom a, mr_atom b)
{
    if (!(mr_atom_types(t, a) & mr_atom_types(t, b)))
        return MR_FALSE;
    if (a.kind == MR_ATOM_NUMBER)
        return equal_to_number(t, b, a.number);
    if (b.kind == MR_ATOM_NUMBER)
        return equal_to_number(t, a, b.number);
    if (a.kind == MR_ATOM_TABLE || b.kind == MR_ATOM_TABLE)
        return a.kind == b.kind && a.table == b.table ? MR_TRUE : MR_FALSE;
    if (a.kind == MR_ATOM_TERM && b.kind == MR_ATOM_KNOWN && b.known.type == LUA_TNIL)
        return mr_atom_has_type(t, a, LUA_TNIL);
    const mr_atom atoms[] = {a, b};
    return mr_is_true(t, mr_defer(t, atoms, &(mr_deferral){MR_TERM_EQUAL, 2, BOOLEANS, false}));
}

static mr_value *compare_atoms(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    int op = *(const int *)data;
    if (op == LUA_OPEQ)
        return mr_boolean_value(t, mr_atoms_equal(t, atoms[0], atoms[1]));
    uint32_t shared = mr_atom_types(t, atoms[0]) & mr_atom_types(t, atoms[1]) & (NUMBERS | STRINGS);
    bool are_known = atoms[0].kind == MR_ATOM_KNOWN && atoms[1].kind == MR_ATOM_KNOWN;
    if (!shared)
        return mr_give_up(t);
    if (shared != NUMBERS || are_known) {
        mr_term_op order = op == LUA_OPLT ? MR_TERM_LESS : MR_TERM_LESS_EQUAL;
        return mr_defer(t, atoms, &(mr_deferral){order, 2, BOOLEANS, true});
    }
    mr_num a = mr_to_num(t, mr_value_of(t, atoms[0]), MR_NUMBERS_ONLY);
    mr_num b = mr_to_num(t, mr_value_of(t, atoms[1]), MR_NUMBERS_ONLY);
    return mr_boolean_value(
        t, mr_num_compare(t, op == LUA_OPLT ? MR_OP_LESS : MR_OP_LESS_EQUAL, a, b));
}

static bool is_number(mr_tracer *t, mr_value *value)
{
    return mr_has_type(t, value, LUA_TNUMBER) == MR_TRUE;
}

mr_ref mr_compare(mr_tracer *t, int op, mr_value *a, mr_value *b)
{
    /* One comparison of two numbers is cheaper than one for each pair of cases. */
    bool has_several_cases = mr_settle(t, a)->count > 1 || mr_settle(t, b)->count > 1;
    if (op != LUA_OPEQ && has_several_cases && (is_number(t, a) || is_number(t, b))) {
        mr_num x = mr_to_num(t, a, MR_NUMBERS_ONLY), y = mr_to_num(t, b, MR_NUMBERS_ONLY);
        return mr_num_compare(t, op == LUA_OPLT ? MR_OP_LESS : MR_OP_LESS_EQUAL, x, y);
    }
    return mr_is_true(t, mr_for_each_case(t, MR_VALUES(a, b), compare_atoms, &op));
}

static mr_value *concatenate_atoms(mr_tracer *t, const mr_atom *atoms, const void *data)
{
    (void)data;
    uint32_t a = mr_atom_types(t, atoms[0]), b = mr_atom_types(t, atoms[1]);
    if (!(a & (NUMBERS | STRINGS)) || !(b & (NUMBERS | STRINGS)))
        return mr_give_up(t);
    bool may_fail = (a | b) & ~(NUMBERS | STRINGS);
    return mr_defer(t, atoms, &(mr_deferral){MR_TERM_CONCAT, 2, STRINGS, may_fail});
}

mr_value *mr_concatenate(mr_tracer *t, mr_value *a, mr_value *b)
{
    return mr_for_each_case(t, MR_VALUES(a, b), concatenate_atoms, NULL);
}
