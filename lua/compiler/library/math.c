#include "lua/compiler/library/library.h"
#include "lua/compiler/symbolic/numbers.h"

#define INTEGER_LIMIT 9223372036854775808.0 /* 2^63 */

static mr_lc_num number_at(const mr_lc_library_call *c, size_t index)
{
    return mr_lc_exact(c->t, mr_lc_to_num(c->t, mr_lc_argument(c, index)));
}

static mr_lc_ref float_at(const mr_lc_library_call *c, size_t index)
{
    return mr_lc_coerce(c->t, mr_lc_argument(c, index), MR_LC_NUMERALS_TOO).value;
}

static mr_lc_ref optional_float_at(const mr_lc_library_call *c, size_t index, double otherwise)
{
    return mr_lc_is_absent(c, index) ? mr_lc_literal(c->t->graph, otherwise) : float_at(c, index);
}

static void return_number(const mr_lc_library_call *c, mr_lc_num number)
{
    mr_lc_return_one(c, mr_lc_number(c->t, number));
}

static void of_one_float(const mr_lc_library_call *c)
{
    return_number(c, mr_lc_float(mr_lc_unary(c->t->graph, c->detail, float_at(c, 0))));
}

static void power(const mr_lc_library_call *c)
{
    mr_lc_ref base = float_at(c, 0);
    return_number(c, mr_lc_float(mr_lc_binary(c->t->graph, MR_OP_POW, base, float_at(c, 1))));
}

static void arc_tangent(const mr_lc_library_call *c)
{
    mr_lc_ref y = float_at(c, 0), x = optional_float_at(c, 1, 1);
    return_number(c, mr_lc_float(mr_lc_binary(c->t->graph, MR_OP_ATAN2, y, x)));
}

static void convert_angle(const mr_lc_library_call *c)
{
    mr_lc_graph *g = c->t->graph;
    mr_lc_ref factor = mr_lc_literal(g, c->detail ? 180 / M_PI : M_PI / 180);
    return_number(c, mr_lc_float(mr_lc_binary(g, MR_OP_MULTIPLY, float_at(c, 0), factor)));
}

static void logarithm(const mr_lc_library_call *c)
{
    mr_lc_graph *g = c->t->graph;
    mr_lc_ref x = float_at(c, 0), result = mr_lc_unary(g, MR_OP_LOG, x);
    if (!mr_lc_is_absent(c, 1)) {
        mr_lc_ref base = float_at(c, 1);
        mr_lc_ref is_ten = mr_lc_equals(g, base, 10);
        mr_lc_ref is_two = mr_lc_equals(g, base, 2);
        result = mr_lc_binary(g, MR_OP_DIVIDE, result, mr_lc_unary(g, MR_OP_LOG, base));
        result = mr_lc_select(g, is_ten, mr_lc_unary(g, MR_OP_LOG10, x), result);
        result = mr_lc_select(g, is_two, mr_lc_unary(g, MR_OP_LOG2, x), result);
    }
    return_number(c, mr_lc_float(result));
}

static void absolute(const mr_lc_library_call *c)
{
    mr_lc_num x = number_at(c, 0);
    x.value = mr_lc_unary(c->t->graph, MR_OP_ABS, x.value);
    return_number(c, x);
}

static mr_lc_ref fits_integer(mr_lc_graph *g, mr_lc_ref whole)
{
    return mr_lc_binary(g, MR_OP_LESS_EQUAL, mr_lc_unary(g, MR_OP_ABS, whole),
                        mr_lc_literal(g, INTEGER_LIMIT));
}

/* Lua makes an integer of a rounded float if one can hold it. */
static mr_lc_num as_rounded(mr_lc_tracer *t, mr_lc_num original, mr_lc_ref whole)
{
    if (original.is_integer == MR_LC_TRUE)
        return original;
    mr_lc_num result = mr_lc_make_num(t, whole, MR_LC_TRUE, INFINITY);
    result.is_integer = fits_integer(t->graph, whole);
    return result;
}

static void round_to_whole(const mr_lc_library_call *c)
{
    mr_lc_num x = number_at(c, 0);
    return_number(c, as_rounded(c->t, x, mr_lc_unary(c->t->graph, c->detail, x.value)));
}

static void split_fraction(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    mr_lc_graph *g = t->graph;
    mr_lc_num x = number_at(c, 0);
    mr_lc_ref zero = mr_lc_literal(g, 0), is_negative = mr_lc_binary(g, MR_OP_LESS, x.value, zero);
    mr_lc_ref above = mr_lc_unary(g, MR_OP_CEIL, x.value);
    mr_lc_ref whole = mr_lc_select(g, is_negative, above, mr_lc_unary(g, MR_OP_FLOOR, x.value));
    mr_lc_ref is_whole = mr_lc_binary(g, MR_OP_EQUAL, x.value, whole);
    mr_lc_ref fraction =
        mr_lc_select(g, is_whole, zero, mr_lc_binary(g, MR_OP_SUBTRACT, x.value, whole));
    mr_lc_value *first = mr_lc_number(t, as_rounded(t, x, whole));
    mr_lc_value *second = mr_lc_number(t, mr_lc_float(fraction));
    mr_lc_return(t, c->call, MR_LC_VALUES(first, second));
}

static void truncated_remainder(const mr_lc_library_call *c)
{
    mr_lc_graph *g = c->t->graph;
    mr_lc_num a = number_at(c, 0), b = number_at(c, 1);
    mr_lc_ref is_integer = mr_lc_and(g, a.is_integer, b.is_integer);
    mr_lc_bail_if(c->t, mr_lc_and(g, is_integer, mr_lc_is_zero(c->t, b)));
    return_number(c, mr_lc_make_num(c->t, mr_lc_binary(g, MR_OP_FMOD, a.value, b.value), is_integer,
                                    b.bound));
}

/* The result is one of the arguments, integer or float as it was: the first, on a tie or NaN. */
static void extreme(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    mr_lc_num best = mr_lc_to_num(t, mr_lc_argument(c, 0));
    for (size_t i = 1; i < c->call->arguments.count; i++) {
        mr_lc_num next = mr_lc_to_num(t, mr_lc_argument(c, i));
        mr_lc_ref is_better = c->detail == MR_OP_MIN ? mr_lc_num_compare(t, MR_OP_LESS, next, best)
                                                     : mr_lc_num_compare(t, MR_OP_LESS, best, next);
        best = mr_lc_select_num(t, is_better, next, best);
    }
    return_number(c, best);
}

static void to_integer(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    mr_lc_num x = number_at(c, 0), whole = as_rounded(t, x, x.value);
    whole.is_integer = mr_lc_and(t->graph, whole.is_integer, mr_lc_is_whole(t, x));
    mr_lc_num result = mr_lc_exact(t, whole);
    result.is_integer = MR_LC_TRUE;
    mr_lc_return_one(
        c,
        mr_lc_choose(t, whole.is_integer,
                     mr_lc_value_of(t, (mr_lc_atom){MR_LC_ATOM_NUMBER, .number = result}), t->nil));
}

static void subtype(const mr_lc_library_call *c)
{
    mr_lc_tracer *t = c->t;
    mr_lc_ref is_integer = mr_lc_to_num(t, mr_lc_argument(c, 0)).is_integer;
    mr_lc_value *integer = mr_lc_string(t, "integer");
    mr_lc_return_one(c, mr_lc_choose(t, is_integer, integer, mr_lc_string(t, "float")));
}

const mr_lc_library_function mr_lc_math_functions[] = {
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
