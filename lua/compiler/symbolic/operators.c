#include "lua/compiler/symbolic/operators.h"

#include "lua/compiler/symbolic/numbers.h"
#include "lua/compiler/symbolic/partial_eval.h"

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

/* Lua itself does the folding, so that integers keep their 64 bits. */
static mr_lc_value *fold_arithmetic(mr_lc_tracer *t, int op, mr_lc_const a, mr_lc_const b)
{
    lua_State *lua = t->unit->lua;
    int top = lua_gettop(lua);
    mr_lc_push_const(lua, a);
    mr_lc_push_const(lua, b);
    bool fails = would_raise(lua, op);
    if (!fails)
        lua_arith(lua, op);
    mr_lc_const result = mr_lc_pop_const(lua);
    lua_settop(lua, top);
    return fails ? mr_lc_bail(t) : mr_lc_const_value(t, result);
}

mr_lc_value *mr_lc_arith(mr_lc_tracer *t, int op, mr_lc_value *a, mr_lc_value *b)
{
    if (op == LUA_OPUNM || op == LUA_OPBNOT)
        b = a;
    mr_lc_const x, y;
    if (mr_lc_is_const(t, a, &x) && x.type == LUA_TNUMBER && mr_lc_is_const(t, b, &y) &&
        y.type == LUA_TNUMBER)
        return fold_arithmetic(t, op, x, y);
    mr_lc_coercion coercion =
        op >= LUA_OPBAND && op != LUA_OPUNM ? MR_LC_NUMBERS_ONLY : MR_LC_NUMERALS_TOO;
    mr_lc_num left = mr_lc_coerce(t, a, coercion), right = mr_lc_coerce(t, b, coercion);
    return mr_lc_number(t, mr_lc_num_arith(t, op, left, right));
}

static mr_lc_ref equal_to_number(mr_lc_tracer *t, mr_lc_atom atom, mr_lc_num number)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref is_number = mr_lc_atom_has_type(t, atom, LUA_TNUMBER);
    if (atom.kind == MR_LC_ATOM_EXPR) {
        mr_lc_ref is_exact = mr_lc_expr_property(t, atom.expr, MR_LC_PROPERTY_IS_NUMERIC);
        mr_lc_bail_if(t, mr_lc_and_not(g, is_number, is_exact));
    }
    return mr_lc_and(g, is_number,
                     mr_lc_num_compare(t, MR_OP_EQUAL, mr_lc_num_of(t, atom), number));
}

mr_lc_ref mr_lc_atoms_equal(mr_lc_tracer *t, mr_lc_atom a, mr_lc_atom b)
{
    if (!(mr_lc_atom_types(t, a) & mr_lc_atom_types(t, b)))
        return MR_LC_FALSE;
    if (a.kind == MR_LC_ATOM_NUMBER)
        return equal_to_number(t, b, a.number);
    if (b.kind == MR_LC_ATOM_NUMBER)
        return equal_to_number(t, a, b.number);
    if (a.kind == MR_LC_ATOM_TABLE || b.kind == MR_LC_ATOM_TABLE)
        return a.kind == b.kind && a.table == b.table ? MR_LC_TRUE : MR_LC_FALSE;
    if (a.kind == MR_LC_ATOM_EXPR && b.kind == MR_LC_ATOM_CONST && b.constant.type == LUA_TNIL)
        return mr_lc_atom_has_type(t, a, LUA_TNIL);
    const mr_lc_atom atoms[] = {a, b};
    return mr_lc_is_true(
        t, mr_lc_eval(t, atoms, &(mr_lc_lua_op){MR_LC_EXPR_EQUAL, 2, MR_LC_BOOLEAN, false}));
}

static mr_lc_value *compare_atoms(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    int op = *(const int *)data;
    if (op == LUA_OPEQ)
        return mr_lc_boolean(t, mr_lc_atoms_equal(t, atoms[0], atoms[1]));
    uint32_t shared = mr_lc_atom_types(t, atoms[0]) & mr_lc_atom_types(t, atoms[1]) &
                      (MR_LC_NUMBER | MR_LC_STRING);
    bool are_const = atoms[0].kind == MR_LC_ATOM_CONST && atoms[1].kind == MR_LC_ATOM_CONST;
    if (!shared)
        return mr_lc_bail(t);
    if (shared != MR_LC_NUMBER || are_const) {
        mr_lc_expr_op order = op == LUA_OPLT ? MR_LC_EXPR_LESS : MR_LC_EXPR_LESS_EQUAL;
        return mr_lc_eval(t, atoms, &(mr_lc_lua_op){order, 2, MR_LC_BOOLEAN, true});
    }
    mr_lc_num a = mr_lc_to_num(t, mr_lc_value_of(t, atoms[0]));
    mr_lc_num b = mr_lc_to_num(t, mr_lc_value_of(t, atoms[1]));
    return mr_lc_boolean(
        t, mr_lc_num_compare(t, op == LUA_OPLT ? MR_OP_LESS : MR_OP_LESS_EQUAL, a, b));
}

static bool is_number(mr_lc_tracer *t, mr_lc_value *value)
{
    return mr_lc_has_type(t, value, LUA_TNUMBER) == MR_LC_TRUE;
}

mr_lc_ref mr_lc_compare(mr_lc_tracer *t, int op, mr_lc_value *a, mr_lc_value *b)
{
    /* One comparison of two numbers is cheaper than one for each pair of cases. */
    bool has_several_cases = mr_lc_resolve(t, a)->count > 1 || mr_lc_resolve(t, b)->count > 1;
    if (op != LUA_OPEQ && has_several_cases && (is_number(t, a) || is_number(t, b))) {
        mr_lc_num x = mr_lc_to_num(t, a), y = mr_lc_to_num(t, b);
        return mr_lc_num_compare(t, op == LUA_OPLT ? MR_OP_LESS : MR_OP_LESS_EQUAL, x, y);
    }
    return mr_lc_is_true(t, mr_lc_map_cases(t, MR_LC_VALUES(a, b), compare_atoms, &op));
}

static mr_lc_value *concatenate_atoms(mr_lc_tracer *t, const mr_lc_atom *atoms, const void *data)
{
    (void)data;
    uint32_t a = mr_lc_atom_types(t, atoms[0]), b = mr_lc_atom_types(t, atoms[1]);
    if (!(a & (MR_LC_NUMBER | MR_LC_STRING)) || !(b & (MR_LC_NUMBER | MR_LC_STRING)))
        return mr_lc_bail(t);
    bool may_fail = (a | b) & ~(MR_LC_NUMBER | MR_LC_STRING);
    return mr_lc_eval(t, atoms, &(mr_lc_lua_op){MR_LC_EXPR_CONCAT, 2, MR_LC_STRING, may_fail});
}

mr_lc_value *mr_lc_concat(mr_lc_tracer *t, mr_lc_value *a, mr_lc_value *b)
{
    return mr_lc_map_cases(t, MR_LC_VALUES(a, b), concatenate_atoms, NULL);
}
