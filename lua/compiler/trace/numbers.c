#include "lua/compiler/trace/numbers.h"

#include "lua/compiler/trace/partial_eval.h"

#define LARGEST_EXACT (MR_EXACT_LIMIT - 1)

mr_num mr_float(mr_ref value)
{
    return (mr_num){value, MR_FALSE, 0};
}

static mr_num bounded(mr_tracer *t, mr_ref value, mr_ref is_integer, double bound)
{
    bound = fmin(bound, mr_magnitude(mr_range_at(t->graph, value)));
    return (mr_num){value, is_integer, is_integer == MR_FALSE ? 0 : bound};
}

/* Adding 0 changes nothing but -0. */
mr_num mr_make_num(mr_tracer *t, mr_ref value, mr_ref is_integer, double bound)
{
    mr_graph *g = t->graph;
    mr_ref integer = mr_binary(g, MR_OP_ADD, value, mr_constant(g, 0));
    return bounded(t, mr_select(g, is_integer, integer, value), is_integer, bound);
}

static mr_ref is_inexact(mr_tracer *t, mr_num number)
{
    mr_graph *g = t->graph;
    if (number.bound < MR_EXACT_LIMIT)
        return MR_FALSE;
    mr_ref size = mr_unary(g, MR_OP_ABS, number.value);
    return mr_and(g, number.is_integer,
                  mr_binary(g, MR_OP_LESS_EQUAL, mr_constant(g, MR_EXACT_LIMIT), size));
}

mr_num mr_exact(mr_tracer *t, mr_num number)
{
    mr_doubt(t, is_inexact(t, number));
    number.bound = fmin(number.bound, LARGEST_EXACT);
    return number;
}

mr_num mr_num_of(mr_tracer *t, mr_atom atom)
{
    if (atom.kind == MR_ATOM_NUMBER)
        return atom.number;
    if (atom.kind == MR_ATOM_TERM) {
        mr_ref value = mr_term_aspect(t, atom.term, MR_ASPECT_NUMBER);
        return (mr_num){value, mr_term_aspect(t, atom.term, MR_ASPECT_IS_INTEGER), LARGEST_EXACT};
    }
    if (!atom.known.is_integer)
        return mr_float(mr_constant(t->graph, atom.known.real));
    double value = (double)atom.known.integer;
    return (mr_num){mr_constant(t->graph, value), MR_TRUE, fabs(value)};
}

mr_atom mr_atom_of_num(mr_tracer *t, mr_num number)
{
    if (mr_is_constant(t->graph, number.value)) {
        double value = t->graph->nodes[number.value].key.constant;
        if (number.is_integer == MR_FALSE)
            return mr_known_atom(mr_known_float(value));
        if (number.is_integer == MR_TRUE && fabs(value) < MR_EXACT_LIMIT)
            return mr_known_atom(mr_known_integer((int64_t)value));
    }
    return (mr_atom){MR_ATOM_NUMBER, .number = number};
}

mr_num mr_select_num(mr_tracer *t, mr_ref condition, mr_num yes, mr_num no)
{
    mr_ref value = mr_select(t->graph, condition, yes.value, no.value);
    return bounded(t, value,
                   mr_select_condition(t->graph, condition, yes.is_integer, no.is_integer),
                   fmax(yes.bound, no.bound));
}

/* Returns where `atom` is a number, having turned a known numeral into one. */
static mr_ref coerce(mr_tracer *t, mr_atom *atom, mr_coercion coercion)
{
    lua_State *lua = t->work->lua;
    if (atom->kind == MR_ATOM_KNOWN && atom->known.type == LUA_TSTRING &&
        coercion == MR_NUMERALS_TOO) {
        mr_push_known(lua, atom->known);
        if (lua_isnumber(lua, -1) && lua_stringtonumber(lua, lua_tostring(lua, -1)))
            atom->known = mr_pop_known(lua);
        lua_pop(lua, 1);
    }
    mr_ref is_number = mr_atom_has_type(t, *atom, LUA_TNUMBER);
    if (atom->kind != MR_ATOM_TERM)
        return is_number;
    mr_ref is_numeric = mr_term_aspect(t, atom->term, MR_ASPECT_IS_NUMERIC);
    return coercion == MR_NUMERALS_TOO ? is_numeric : mr_and(t->graph, is_number, is_numeric);
}

mr_num mr_to_num(mr_tracer *t, mr_value *value, mr_coercion coercion)
{
    mr_graph *g = t->graph;
    mr_num number = mr_float(mr_constant(g, NAN));
    mr_ref is_wrong = MR_FALSE;
    bool is_first = true;
    value = mr_settle(t, value);
    for (size_t i = 0; i < value->count; i++) {
        mr_case one = value->cases[i];
        mr_ref is_number = coerce(t, &one.atom, coercion);
        is_wrong = mr_or(g, is_wrong, mr_and(g, one.guard, mr_not(g, is_number)));
        if (is_number == MR_FALSE)
            continue;
        mr_num next = mr_num_of(t, one.atom);
        number = is_first ? next : mr_select_num(t, one.guard, next, number);
        is_first = false;
    }
    mr_doubt(t, is_wrong);
    return number;
}

mr_ref mr_is_zero(mr_tracer *t, mr_num number)
{
    return mr_binary(t->graph, MR_OP_EQUAL, number.value, mr_constant(t->graph, 0));
}

mr_ref mr_is_whole(mr_tracer *t, mr_num number)
{
    mr_graph *g = t->graph;
    mr_ref below = mr_unary(g, MR_OP_FLOOR, number.value);
    return mr_or(g, number.is_integer, mr_binary(g, MR_OP_EQUAL, below, number.value));
}

/* Rounding keeps order, so an inexact integer misleads only where it seems equal. */
mr_ref mr_num_compare(mr_tracer *t, mr_op op, mr_num a, mr_num b)
{
    mr_graph *g = t->graph;
    mr_ref is_rounded = mr_or(g, is_inexact(t, a), is_inexact(t, b));
    if (is_rounded != MR_FALSE)
        mr_doubt(t, mr_and(g, is_rounded, mr_binary(g, MR_OP_EQUAL, a.value, b.value)));
    return mr_binary(g, op, a.value, b.value);
}

static mr_num power(mr_tracer *t, mr_num a, mr_num b)
{
    mr_graph *g = t->graph;
    mr_ref is_square = mr_binary(g, MR_OP_EQUAL, b.value, mr_constant(g, 2));
    mr_ref square = mr_binary(g, MR_OP_MULTIPLY, a.value, a.value);
    return mr_float(mr_select(g, is_square, square, mr_binary(g, MR_OP_POW, a.value, b.value)));
}

static mr_ref to_bits(mr_tracer *t, mr_num number)
{
    mr_doubt(t, mr_not(t->graph, mr_is_whole(t, number)));
    double bound = number.is_integer == MR_TRUE ? number.bound : INFINITY;
    return mr_exact(t, bounded(t, number.value, MR_TRUE, bound)).value;
}

static mr_num bitwise(mr_tracer *t, int op, mr_num a, mr_num b)
{
    mr_graph *g = t->graph;
    mr_ref x = to_bits(t, a), y = op == LUA_OPBNOT ? mr_constant(g, -1) : to_bits(t, b);
    mr_op operation = op == LUA_OPBAND                     ? MR_OP_BIT_AND
                      : op == LUA_OPBOR                    ? MR_OP_BIT_OR
                      : op == LUA_OPSHL || op == LUA_OPSHR ? MR_OP_SHIFT
                                                           : MR_OP_BIT_XOR;
    if (op == LUA_OPSHR)
        y = mr_unary(g, MR_OP_NEGATE, y);
    return bounded(t, mr_binary(g, operation, x, y), MR_TRUE, INFINITY);
}

/* Below 2^53, a quotient of whole numbers never rounds up to the next whole number. */
static mr_num floored(mr_tracer *t, int op, mr_num a, mr_num b, mr_ref is_integer)
{
    mr_graph *g = t->graph;
    mr_doubt(t, mr_and(g, is_integer, mr_is_zero(t, b)));
    if (op == LUA_OPIDIV) {
        mr_ref quotient = mr_binary(g, MR_OP_DIVIDE, a.value, b.value);
        return mr_make_num(t, mr_unary(g, MR_OP_FLOOR, quotient), is_integer, a.bound);
    }
    if (is_integer == MR_TRUE && a.bound + b.bound < MR_EXACT_LIMIT)
        return bounded(t, mr_binary(g, MR_OP_WRAP, a.value, b.value), MR_TRUE, b.bound);
    return mr_make_num(t, mr_binary(g, MR_OP_MODULO, a.value, b.value), is_integer, b.bound);
}

mr_num mr_num_arithmetic(mr_tracer *t, int op, mr_num a, mr_num b)
{
    mr_graph *g = t->graph;
    if (op == LUA_OPDIV)
        return mr_float(mr_binary(g, MR_OP_DIVIDE, a.value, b.value));
    if (op == LUA_OPPOW)
        return power(t, a, b);
    if (op == LUA_OPUNM)
        return mr_make_num(t, mr_unary(g, MR_OP_NEGATE, a.value), a.is_integer, a.bound);
    if (op >= LUA_OPBAND)
        return bitwise(t, op, a, b);

    mr_ref is_integer = mr_and(g, a.is_integer, b.is_integer);
    mr_doubt(t, mr_and(g, is_integer, mr_or(g, is_inexact(t, a), is_inexact(t, b))));
    if (op == LUA_OPMOD || op == LUA_OPIDIV)
        return floored(t, op, a, b, is_integer);
    if (op == LUA_OPMUL) {
        mr_ref product = mr_binary(g, MR_OP_MULTIPLY, a.value, b.value);
        return mr_make_num(t, product, is_integer, a.bound * b.bound);
    }
    /* x + 0 is x for an integer, whatever its range. */
    if (op == LUA_OPADD && is_integer == MR_TRUE && (a.bound == 0 || b.bound == 0))
        return a.bound == 0 ? b : a;
    mr_ref sum = mr_binary(g, op == LUA_OPADD ? MR_OP_ADD : MR_OP_SUBTRACT, a.value, b.value);
    return bounded(t, sum, is_integer, a.bound + b.bound);
}
