#include "lua/compiler/library/library.h"
#include "lua/compiler/trace/numbers.h"

#define INTEGER_LIMIT 9223372036854775808.0 /* 2^63 */

static mr_num number_at(const mr_library_call *c, size_t index)
{
    return mr_exact(c->t, mr_to_num(c->t, mr_argument(c, index), MR_NUMBERS_ONLY));
}

static mr_ref float_at(const mr_library_call *c, size_t index)
{
    return mr_to_num(c->t, mr_argument(c, index), MR_NUMERALS_TOO).value;
}

static mr_ref optional_float_at(const mr_library_call *c, size_t index, double otherwise)
{
    bool is_absent = mr_has_type(c->t, mr_argument(c, index), LUA_TNIL) == MR_TRUE;
    return is_absent ? mr_constant(c->t->graph, otherwise) : float_at(c, index);
}

static void return_number(const mr_library_call *c, mr_num number)
{
    mr_return_one(c, mr_number_value(c->t, number));
}

static void of_one_float(const mr_library_call *c)
{
    return_number(c, mr_float(mr_unary(c->t->graph, c->detail, float_at(c, 0))));
}

static void power(const mr_library_call *c)
{
    mr_ref base = float_at(c, 0);
    return_number(c, mr_float(mr_binary(c->t->graph, MR_OP_POW, base, float_at(c, 1))));
}

static void arc_tangent(const mr_library_call *c)
{
    mr_ref y = float_at(c, 0), x = optional_float_at(c, 1, 1);
    return_number(c, mr_float(mr_binary(c->t->graph, MR_OP_ATAN2, y, x)));
}

static void convert_angle(const mr_library_call *c)
{
    mr_graph *g = c->t->graph;
    mr_ref factor = mr_constant(g, c->detail ? 180 / M_PI : M_PI / 180);
    return_number(c, mr_float(mr_binary(g, MR_OP_MULTIPLY, float_at(c, 0), factor)));
}

static void logarithm(const mr_library_call *c)
{
    mr_graph *g = c->t->graph;
    mr_ref x = float_at(c, 0), result = mr_unary(g, MR_OP_LOG, x);
    if (mr_has_type(c->t, mr_argument(c, 1), LUA_TNIL) != MR_TRUE) {
        mr_ref base = float_at(c, 1);
        mr_ref is_ten = mr_binary(g, MR_OP_EQUAL, base, mr_constant(g, 10));
        mr_ref is_two = mr_binary(g, MR_OP_EQUAL, base, mr_constant(g, 2));
        result = mr_binary(g, MR_OP_DIVIDE, result, mr_unary(g, MR_OP_LOG, base));
        result = mr_select(g, is_ten, mr_unary(g, MR_OP_LOG10, x), result);
        result = mr_select(g, is_two, mr_unary(g, MR_OP_LOG2, x), result);
    }
    return_number(c, mr_float(result));
}

static void absolute(const mr_library_call *c)
{
    mr_num x = number_at(c, 0);
    x.value = mr_unary(c->t->graph, MR_OP_ABS, x.value);
    return_number(c, x);
}

static mr_ref fits_integer(mr_graph *g, mr_ref whole)
{
    return mr_binary(g, MR_OP_LESS_EQUAL, mr_unary(g, MR_OP_ABS, whole),
                     mr_constant(g, INTEGER_LIMIT));
}

/* Lua makes an integer of a rounded float if one can hold it. */
static mr_num as_rounded(mr_tracer *t, mr_num original, mr_ref whole)
{
    if (original.is_integer == MR_TRUE)
        return original;
    mr_num result = mr_make_num(t, whole, MR_TRUE, INFINITY);
    result.is_integer = fits_integer(t->graph, whole);
    return result;
}

static void round_to_whole(const mr_library_call *c)
{
    mr_num x = number_at(c, 0);
    return_number(c, as_rounded(c->t, x, mr_unary(c->t->graph, c->detail, x.value)));
}

static void split_fraction(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    mr_graph *g = t->graph;
    mr_num x = number_at(c, 0);
    mr_ref zero = mr_constant(g, 0), is_negative = mr_binary(g, MR_OP_LESS, x.value, zero);
    mr_ref above = mr_unary(g, MR_OP_CEIL, x.value);
    mr_ref whole = mr_select(g, is_negative, above, mr_unary(g, MR_OP_FLOOR, x.value));
    mr_ref is_whole = mr_binary(g, MR_OP_EQUAL, x.value, whole);
    mr_ref fraction = mr_select(g, is_whole, zero, mr_binary(g, MR_OP_SUBTRACT, x.value, whole));
    mr_value *first = mr_number_value(t, as_rounded(t, x, whole));
    mr_value *second = mr_number_value(t, mr_float(fraction));
    mr_return(t, c->call, MR_VALUES(first, second));
}

static void truncated_remainder(const mr_library_call *c)
{
    mr_graph *g = c->t->graph;
    mr_num a = number_at(c, 0), b = number_at(c, 1);
    mr_ref is_integer = mr_and(g, a.is_integer, b.is_integer);
    mr_doubt(c->t, mr_and(g, is_integer, mr_is_zero(c->t, b)));
    return_number(
        c, mr_make_num(c->t, mr_binary(g, MR_OP_FMOD, a.value, b.value), is_integer, b.bound));
}

/* The result is one of the arguments, integer or float as it was: the first, on a tie or NaN. */
static void extreme(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    mr_num best = mr_to_num(t, mr_argument(c, 0), MR_NUMBERS_ONLY);
    for (size_t i = 1; i < c->call->arguments.count; i++) {
        mr_num next = mr_to_num(t, mr_argument(c, i), MR_NUMBERS_ONLY);
        mr_ref is_better = c->detail == MR_OP_MIN ? mr_num_compare(t, MR_OP_LESS, next, best)
                                                  : mr_num_compare(t, MR_OP_LESS, best, next);
        best = mr_select_num(t, is_better, next, best);
    }
    return_number(c, best);
}

static void to_integer(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    mr_num x = number_at(c, 0), whole = as_rounded(t, x, x.value);
    whole.is_integer = mr_and(t->graph, whole.is_integer, mr_is_whole(t, x));
    mr_num result = mr_exact(t, whole);
    result.is_integer = MR_TRUE;
    mr_return_one(c,
                  mr_choose(t, whole.is_integer,
                            mr_value_of(t, (mr_atom){MR_ATOM_NUMBER, .number = result}), t->nil));
}

static void subtype(const mr_library_call *c)
{
    mr_tracer *t = c->t;
    mr_ref is_integer = mr_to_num(t, mr_argument(c, 0), MR_NUMBERS_ONLY).is_integer;
    mr_value *integer = mr_string_value(t, "integer");
    mr_return_one(c, mr_choose(t, is_integer, integer, mr_string_value(t, "float")));
}

const mr_library_function mr_math_functions[] = {
    {"math.abs", absolute, 0},
    {"math.acos", of_one_float, MR_OP_ACOS},
    {"math.asin", of_one_float, MR_OP_ASIN},
    {"math.atan", arc_tangent, 0},
    {"math.ceil", round_to_whole, MR_OP_CEIL},
    {"math.cos", of_one_float, MR_OP_COS},
    {"math.deg", convert_angle, true},
    {"math.exp", of_one_float, MR_OP_EXP},
    {"math.floor", round_to_whole, MR_OP_FLOOR},
    {"math.fmod", truncated_remainder, 0},
    {"math.log", logarithm, 0},
    {"math.log10", of_one_float, MR_OP_LOG10},
    {"math.max", extreme, MR_OP_MAX},
    {"math.min", extreme, MR_OP_MIN},
    {"math.modf", split_fraction, 0},
    {"math.pow", power, 0},
    {"math.rad", convert_angle, false},
    {"math.sin", of_one_float, MR_OP_SIN},
    {"math.sqrt", of_one_float, MR_OP_SQRT},
    {"math.tan", of_one_float, MR_OP_TAN},
    {"math.tanh", of_one_float, MR_OP_TANH},
    {"math.tointeger", to_integer, 0},
    {"math.type", subtype, 0},
    {0},
};
