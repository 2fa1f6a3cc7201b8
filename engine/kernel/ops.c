#include "engine/kernel/ops.h"

#include <math.h>

static uint64_t bits(double a)
{
    return fabs(a) < MR_EXACT_LIMIT ? (uint64_t)(int64_t)a : 0;
}

#define UNARY(name, result)                                                                        \
    static double name(double a)                                                                   \
    {                                                                                              \
        return result;                                                                             \
    }
#define BINARY(name, result)                                                                       \
    static double name(double a, double b)                                                         \
    {                                                                                              \
        return result;                                                                             \
    }

/* clang-format off */
UNARY(copy, a)
BINARY(add, a + b)
BINARY(subtract, a - b)
BINARY(multiply, a * b)
BINARY(divide, a / b)
BINARY(wrap, a - floor(a / b) * b)
BINARY(smaller, b < a ? b : a)
BINARY(larger, a < b ? b : a)
UNARY(negate, -a)
BINARY(less, mr_condition(a < b))
BINARY(less_equal, mr_condition(a <= b))
BINARY(equal, mr_condition(a == b))
BINARY(both, mr_condition(mr_holds(a) && mr_holds(b)))
BINARY(either, mr_condition(mr_holds(a) || mr_holds(b)))
UNARY(opposite, mr_condition(!mr_holds(a)))
BINARY(bit_and, (double)(int64_t)(bits(a) & bits(b)))
BINARY(bit_or, (double)(int64_t)(bits(a) | bits(b)))
BINARY(bit_xor, (double)(int64_t)(bits(a) ^ bits(b)))
/* clang-format on */

static bool is_int64(double a)
{
    return fabs(a) < 0x1p63 && (double)(int64_t)a == a;
}

/* As fmod, but quicker for whole numbers. */
static double remainder_of(double a, double b)
{
    if (!is_int64(a) || !is_int64(b) || b == 0)
        return fmod(a, b);
    return copysign((double)((int64_t)a % (int64_t)b), a);
}

static int exponent_of(double a)
{
    uint64_t word;
    memcpy(&word, &a, sizeof word);
    return (int)(word >> 52 & 0x7ff);
}

uint64_t mr_op_extra_work(mr_op op, double a, double b)
{
    if ((op != MR_OP_MODULO && op != MR_OP_FMOD) || !isfinite(a) || (is_int64(a) && is_int64(b)))
        return 0;
    return 2 * (uint64_t)MR_MAX(exponent_of(a) - exponent_of(b), 0);
}

static double modulo(double a, double b)
{
    double rest = remainder_of(a, b);
    return (rest > 0 && b < 0) || (rest < 0 && b > 0) ? rest + b : rest;
}

static double shift(double a, double b)
{
    if (!(fabs(b) < 64))
        return 0;
    return (double)(int64_t)(b < 0 ? bits(a) >> (int)-b : bits(a) << (int)b);
}

const mr_op_info mr_ops[MR_OP_COUNT] = {
    [MR_OP_COLUMN] = {"column", 0, NULL, NULL},
    [MR_OP_FIND] = {"find", 3, NULL, NULL},
    [MR_OP_FETCH] = {"fetch", 0, NULL, NULL},
    [MR_OP_SELECT] = {"select", 3, NULL, NULL},
    [MR_OP_COPY] = {"copy", 1, copy, NULL},
    [MR_OP_ADD] = {"add", 2, NULL, add},
    [MR_OP_SUBTRACT] = {"subtract", 2, NULL, subtract},
    [MR_OP_MULTIPLY] = {"multiply", 2, NULL, multiply},
    [MR_OP_DIVIDE] = {"divide", 2, NULL, divide},
    [MR_OP_WRAP] = {"wrap", 2, NULL, wrap},
    [MR_OP_MIN] = {"min", 2, NULL, smaller},
    [MR_OP_MAX] = {"max", 2, NULL, larger},
    [MR_OP_NEGATE] = {"negate", 1, negate, NULL},
    [MR_OP_ABS] = {"abs", 1, fabs, NULL},
    [MR_OP_FLOOR] = {"floor", 1, floor, NULL},
    [MR_OP_CEIL] = {"ceil", 1, ceil, NULL},
    [MR_OP_SQRT] = {"sqrt", 1, sqrt, NULL},
    [MR_OP_LESS] = {"less", 2, NULL, less},
    [MR_OP_LESS_EQUAL] = {"less_equal", 2, NULL, less_equal},
    [MR_OP_EQUAL] = {"equal", 2, NULL, equal},
    [MR_OP_AND] = {"and", 2, NULL, both},
    [MR_OP_OR] = {"or", 2, NULL, either},
    [MR_OP_NOT] = {"not", 1, opposite, NULL},
    [MR_OP_MODULO] = {"modulo", 2, NULL, modulo},
    [MR_OP_FMOD] = {"fmod", 2, NULL, remainder_of},
    [MR_OP_POW] = {"pow", 2, NULL, pow},
    [MR_OP_EXP] = {"exp", 1, exp, NULL},
    [MR_OP_LOG] = {"log", 1, log, NULL},
    [MR_OP_LOG2] = {"log2", 1, log2, NULL},
    [MR_OP_LOG10] = {"log10", 1, log10, NULL},
    [MR_OP_SIN] = {"sin", 1, sin, NULL},
    [MR_OP_COS] = {"cos", 1, cos, NULL},
    [MR_OP_TAN] = {"tan", 1, tan, NULL},
    [MR_OP_TANH] = {"tanh", 1, tanh, NULL},
    [MR_OP_ASIN] = {"asin", 1, asin, NULL},
    [MR_OP_ACOS] = {"acos", 1, acos, NULL},
    [MR_OP_ATAN2] = {"atan2", 2, NULL, atan2},
    [MR_OP_BIT_AND] = {"bit_and", 2, NULL, bit_and},
    [MR_OP_BIT_OR] = {"bit_or", 2, NULL, bit_or},
    [MR_OP_BIT_XOR] = {"bit_xor", 2, NULL, bit_xor},
    [MR_OP_SHIFT] = {"shift", 2, NULL, shift},
};

double mr_op_apply(mr_op op, double a, double b, double c)
{
    if (op == MR_OP_SELECT)
        return mr_holds(a) ? b : c;
    return mr_ops[op].unary ? mr_ops[op].unary(a) : mr_ops[op].binary(a, b);
}
