#include "lua/compiler/symbolic/numbers.h"

#include "lua/compiler/symbolic/partial_eval.h"

#define LARGEST_EXACT (MR_EXACT_LIMIT - 1)

mr_lc_num mr_lc_float(mr_lc_ref value)
{
    return (mr_lc_num){value, MR_LC_FALSE, 0};
}

static mr_lc_num bounded(mr_lc_tracer *t, mr_lc_ref value, mr_lc_ref is_integer, double bound)
{
    bound = fmin(bound, mr_lc_magnitude(mr_lc_range_at(t->graph, value)));
    return (mr_lc_num){value, is_integer, is_integer == MR_LC_FALSE ? 0 : bound};
}

/* Adding 0 changes nothing but -0. */
mr_lc_num mr_lc_make_num(mr_lc_tracer *t, mr_lc_ref value, mr_lc_ref is_integer, double bound)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref integer = mr_lc_binary(g, MR_OP_ADD, value, mr_lc_literal(g, 0));
    return bounded(t, mr_lc_select(g, is_integer, integer, value), is_integer, bound);
}

static mr_lc_ref is_inexact(mr_lc_tracer *t, mr_lc_num number)
{
    mr_lc_graph *g = t->graph;
    if (number.bound < MR_EXACT_LIMIT)
        return MR_LC_FALSE;
    mr_lc_ref size = mr_lc_unary(g, MR_OP_ABS, number.value);
    return mr_lc_and(g, number.is_integer,
                     mr_lc_binary(g, MR_OP_LESS_EQUAL, mr_lc_literal(g, MR_EXACT_LIMIT), size));
}

mr_lc_num mr_lc_exact(mr_lc_tracer *t, mr_lc_num number)
{
    mr_lc_bail_if(t, is_inexact(t, number));
    number.bound = fmin(number.bound, LARGEST_EXACT);
    return number;
}

mr_lc_num mr_lc_num_of(mr_lc_tracer *t, mr_lc_atom atom)
{
    if (atom.kind == MR_LC_ATOM_NUMBER)
        return atom.number;
    if (atom.kind == MR_LC_ATOM_EXPR) {
        mr_lc_ref value = mr_lc_expr_property(t, atom.expr, MR_LC_PROPERTY_NUMBER);
        return (mr_lc_num){value, mr_lc_expr_property(t, atom.expr, MR_LC_PROPERTY_IS_INTEGER),
                           LARGEST_EXACT};
    }
    if (!atom.constant.is_integer)
        return mr_lc_float(mr_lc_literal(t->graph, atom.constant.real));
    double value = (double)atom.constant.integer;
    return (mr_lc_num){mr_lc_literal(t->graph, value), MR_LC_TRUE, fabs(value)};
}

mr_lc_atom mr_lc_atom_of_num(mr_lc_tracer *t, mr_lc_num number)
{
    if (mr_lc_is_literal(t->graph, number.value)) {
        double value = t->graph->nodes[number.value].key.constant;
        if (number.is_integer == MR_LC_FALSE)
            return mr_lc_const_atom(mr_lc_const_float(value));
        if (number.is_integer == MR_LC_TRUE && fabs(value) < MR_EXACT_LIMIT)
            return mr_lc_const_atom(mr_lc_const_integer((int64_t)value));
    }
    return (mr_lc_atom){MR_LC_ATOM_NUMBER, .number = number};
}

mr_lc_num mr_lc_select_num(mr_lc_tracer *t, mr_lc_ref condition, mr_lc_num yes, mr_lc_num no)
{
    mr_lc_ref value = mr_lc_select(t->graph, condition, yes.value, no.value);
    return bounded(t, value, mr_lc_select_bool(t->graph, condition, yes.is_integer, no.is_integer),
                   fmax(yes.bound, no.bound));
}

/* Returns the condition under which `atom` is a number. A constant numeral is converted. */
static mr_lc_ref coerce(mr_lc_tracer *t, mr_lc_atom *atom, mr_lc_coercion coercion)
{
    lua_State *lua = t->unit->lua;
    if (atom->kind == MR_LC_ATOM_CONST && atom->constant.type == LUA_TSTRING &&
        coercion == MR_LC_NUMERALS_TOO) {
        mr_lc_push_const(lua, atom->constant);
        if (lua_isnumber(lua, -1) && lua_stringtonumber(lua, lua_tostring(lua, -1)))
            atom->constant = mr_lc_pop_const(lua);
        lua_pop(lua, 1);
    }
    mr_lc_ref is_number = mr_lc_atom_has_type(t, *atom, LUA_TNUMBER);
    if (atom->kind != MR_LC_ATOM_EXPR)
        return is_number;
    mr_lc_ref is_numeric = mr_lc_expr_property(t, atom->expr, MR_LC_PROPERTY_IS_NUMERIC);
    return coercion == MR_LC_NUMERALS_TOO ? is_numeric : mr_lc_and(t->graph, is_number, is_numeric);
}

mr_lc_num mr_lc_coerce(mr_lc_tracer *t, mr_lc_value *value, mr_lc_coercion coercion)
{
    mr_lc_graph *g = t->graph;
    mr_lc_num number = mr_lc_float(mr_lc_literal(g, NAN));
    mr_lc_ref is_wrong = MR_LC_FALSE;
    bool is_first = true;
    value = mr_lc_resolve(t, value);
    for (size_t i = 0; i < value->count; i++) {
        mr_lc_case one = value->cases[i];
        mr_lc_ref is_number = coerce(t, &one.atom, coercion);
        is_wrong = mr_lc_or(g, is_wrong, mr_lc_and_not(g, one.guard, is_number));
        if (is_number == MR_LC_FALSE)
            continue;
        mr_lc_num next = mr_lc_num_of(t, one.atom);
        number = is_first ? next : mr_lc_select_num(t, one.guard, next, number);
        is_first = false;
    }
    mr_lc_bail_if(t, is_wrong);
    return number;
}

mr_lc_ref mr_lc_is_zero(mr_lc_tracer *t, mr_lc_num number)
{
    return mr_lc_equals(t->graph, number.value, 0);
}

mr_lc_ref mr_lc_is_whole(mr_lc_tracer *t, mr_lc_num number)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref below = mr_lc_unary(g, MR_OP_FLOOR, number.value);
    return mr_lc_or(g, number.is_integer, mr_lc_binary(g, MR_OP_EQUAL, below, number.value));
}

/* Rounding keeps order, so an inexact integer misleads only where it seems equal. */
mr_lc_ref mr_lc_num_compare(mr_lc_tracer *t, mr_op op, mr_lc_num a, mr_lc_num b)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref is_rounded = mr_lc_or(g, is_inexact(t, a), is_inexact(t, b));
    if (is_rounded != MR_LC_FALSE)
        mr_lc_bail_if(t, mr_lc_and(g, is_rounded, mr_lc_binary(g, MR_OP_EQUAL, a.value, b.value)));
    return mr_lc_binary(g, op, a.value, b.value);
}

static mr_lc_num power(mr_lc_tracer *t, mr_lc_num a, mr_lc_num b)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref is_square = mr_lc_equals(g, b.value, 2);
    mr_lc_ref square = mr_lc_binary(g, MR_OP_MULTIPLY, a.value, a.value);
    return mr_lc_float(
        mr_lc_select(g, is_square, square, mr_lc_binary(g, MR_OP_POW, a.value, b.value)));
}

static mr_lc_ref to_bits(mr_lc_tracer *t, mr_lc_num number)
{
    mr_lc_require(t, mr_lc_is_whole(t, number));
    double bound = number.is_integer == MR_LC_TRUE ? number.bound : INFINITY;
    return mr_lc_exact(t, bounded(t, number.value, MR_LC_TRUE, bound)).value;
}

static mr_lc_num bitwise(mr_lc_tracer *t, int op, mr_lc_num a, mr_lc_num b)
{
    mr_lc_graph *g = t->graph;
    mr_lc_ref x = to_bits(t, a), y = op == LUA_OPBNOT ? mr_lc_literal(g, -1) : to_bits(t, b);
    mr_op operation = op == LUA_OPBAND                     ? MR_OP_BIT_AND
                      : op == LUA_OPBOR                    ? MR_OP_BIT_OR
                      : op == LUA_OPSHL || op == LUA_OPSHR ? MR_OP_SHIFT
                                                           : MR_OP_BIT_XOR;
    if (op == LUA_OPSHR)
        y = mr_lc_unary(g, MR_OP_NEGATE, y);
    return bounded(t, mr_lc_binary(g, operation, x, y), MR_LC_TRUE, INFINITY);
}

/* Below 2^53, a quotient of whole numbers never rounds up to the next whole number. */
static mr_lc_num floored(mr_lc_tracer *t, int op, mr_lc_num a, mr_lc_num b, mr_lc_ref is_integer)
{
    mr_lc_graph *g = t->graph;
    mr_lc_bail_if(t, mr_lc_and(g, is_integer, mr_lc_is_zero(t, b)));
    if (op == LUA_OPIDIV) {
        mr_lc_ref quotient = mr_lc_binary(g, MR_OP_DIVIDE, a.value, b.value);
        return mr_lc_make_num(t, mr_lc_unary(g, MR_OP_FLOOR, quotient), is_integer, a.bound);
    }
    if (is_integer == MR_LC_TRUE && a.bound + b.bound < MR_EXACT_LIMIT)
        return bounded(t, mr_lc_binary(g, MR_OP_WRAP, a.value, b.value), MR_LC_TRUE, b.bound);
    return mr_lc_make_num(t, mr_lc_binary(g, MR_OP_MODULO, a.value, b.value), is_integer, b.bound);
}

mr_lc_num mr_lc_num_arith(mr_lc_tracer *t, int op, mr_lc_num a, mr_lc_num b)
{
    mr_lc_graph *g = t->graph;
    if (op == LUA_OPDIV)
        return mr_lc_float(mr_lc_binary(g, MR_OP_DIVIDE, a.value, b.value));
    if (op == LUA_OPPOW)
        return power(t, a, b);
    if (op == LUA_OPUNM)
        return mr_lc_make_num(t, mr_lc_unary(g, MR_OP_NEGATE, a.value), a.is_integer, a.bound);
    if (op >= LUA_OPBAND)
        return bitwise(t, op, a, b);

    mr_lc_ref is_integer = mr_lc_and(g, a.is_integer, b.is_integer);
    mr_lc_bail_if(t, mr_lc_and(g, is_integer, mr_lc_or(g, is_inexact(t, a), is_inexact(t, b))));
    if (op == LUA_OPMOD || op == LUA_OPIDIV)
        return floored(t, op, a, b, is_integer);
    if (op == LUA_OPMUL) {
        mr_lc_ref product = mr_lc_binary(g, MR_OP_MULTIPLY, a.value, b.value);
        return mr_lc_make_num(t, product, is_integer, a.bound * b.bound);
    }
    /* x + 0 is x for an integer, whatever its range. */
    if (op == LUA_OPADD && is_integer == MR_LC_TRUE && (a.bound == 0 || b.bound == 0))
        return a.bound == 0 ? b : a;
    mr_lc_ref sum = mr_lc_binary(g, op == LUA_OPADD ? MR_OP_ADD : MR_OP_SUBTRACT, a.value, b.value);
    return bounded(t, sum, is_integer, a.bound + b.bound);
}
