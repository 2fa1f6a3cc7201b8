#include "lua/compiler/ir/ranges.h"

/* No logarithm of a positive finite double, to base 2 or more, is farther from 0. */
#define LOGARITHM_MAX 1075

mr_lc_range mr_lc_ctx_range(mr_ctx_field field)
{
    static const double most[MR_CTX_COUNT] = {
        [MR_CTX_HOUR] = 23, [MR_CTX_WEEKDAY] = 7, [MR_CTX_DAY] = 31, [MR_CTX_MONTH] = 12};
    return mr_lc_between(0, most[field] != 0 ? most[field] : (double)MR_AMOUNT_MAX);
}

static bool has_zero(mr_lc_range a)
{
    return a.low <= 0 && a.high >= 0;
}

static bool has_infinity(mr_lc_range a)
{
    return isinf(mr_lc_magnitude(a));
}

/* Returns the range of an operation that is monotonic in each operand. */
static mr_lc_range from_corners(mr_op op, mr_lc_range a, mr_lc_range b)
{
    mr_lc_range range = {INFINITY, -INFINITY, a.may_be_nan || b.may_be_nan,
                         a.may_be_minus || b.may_be_minus};
    for (int corner = 0; corner < 4; corner++) {
        double value = mr_op_apply(op, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low, 0);
        if (isnan(value))
            return (mr_lc_range){range.may_be_minus ? -INFINITY : 0, INFINITY, true,
                                 range.may_be_minus};
        range.low = fmin(range.low, value);
        range.high = fmax(range.high, value);
    }
    return range;
}

static mr_lc_range negated(mr_lc_range a)
{
    return (mr_lc_range){-a.high, -a.low, a.may_be_nan, true};
}

static mr_lc_range product(mr_lc_range a, mr_lc_range b)
{
    mr_lc_range range = from_corners(MR_OP_MULTIPLY, a, b);
    range.may_be_nan |= (has_zero(a) && has_infinity(b)) || (has_zero(b) && has_infinity(a));
    return range;
}

static mr_lc_range quotient(mr_lc_range a, mr_lc_range b)
{
    if (!has_zero(b))
        return from_corners(MR_OP_DIVIDE, a, b);
    return a.may_be_minus || b.may_be_minus ? MR_LC_ANY_NUMBER
                                            : (mr_lc_range){0, INFINITY, true, false};
}

static mr_lc_range either(mr_lc_range a, mr_lc_range b)
{
    return (mr_lc_range){fmin(a.low, b.low), fmax(a.high, b.high), a.may_be_nan || b.may_be_nan,
                         a.may_be_minus || b.may_be_minus};
}

static mr_lc_range extreme(mr_op op, mr_lc_range a, mr_lc_range b)
{
    mr_lc_range range = from_corners(op, a, b);
    if (b.may_be_nan)
        range = either(range, a);
    range.may_be_nan = a.may_be_nan;
    range.may_be_minus &= range.low <= 0;
    return range;
}

static mr_lc_range logarithm(mr_lc_range a)
{
    return (mr_lc_range){a.low > 0 ? -LOGARITHM_MAX : -INFINITY,
                         isinf(a.high) ? INFINITY : LOGARITHM_MAX, a.may_be_nan || a.low < 0, true};
}

/* MR_OP_WRAP sees other than small whole numbers only in rows whose result is not used. */
static mr_lc_range remainder_of(mr_op op, mr_lc_range a, mr_lc_range b)
{
    bool may_be_nan = a.may_be_nan || b.may_be_nan || has_infinity(a) || has_zero(b);
    if (op == MR_OP_FMOD)
        return (mr_lc_range){fmin(a.low, 0), fmax(a.high, 0), may_be_nan, a.may_be_minus};
    return (mr_lc_range){fmin(b.low, 0), fmax(b.high, 0), may_be_nan,
                         a.may_be_minus || b.may_be_minus};
}

static mr_lc_range bitwise(mr_op op, mr_lc_range a, mr_lc_range b)
{
    if (op == MR_OP_BIT_AND && (a.low >= 0 || b.low >= 0))
        return mr_lc_between(0,
                             fmin(a.low >= 0 ? a.high : INFINITY, b.low >= 0 ? b.high : INFINITY));
    return mr_lc_between(-MR_EXACT_LIMIT, MR_EXACT_LIMIT);
}

mr_lc_range mr_lc_range_of(mr_op op, mr_lc_range a, mr_lc_range b)
{
    switch (op) {
    case MR_OP_ADD:
        return from_corners(op, a, b);
    case MR_OP_SUBTRACT:
        return from_corners(MR_OP_ADD, a, negated(b));
    case MR_OP_MULTIPLY:
        return product(a, b);
    case MR_OP_DIVIDE:
        return quotient(a, b);
    case MR_OP_MIN:
    case MR_OP_MAX:
        return extreme(op, a, b);
    case MR_OP_SELECT:
        return either(a, b);
    case MR_OP_NEGATE:
        return negated(a);
    case MR_OP_ABS:
        return (mr_lc_range){fmax(0, fmax(a.low, -a.high)), mr_lc_magnitude(a), a.may_be_nan,
                             false};
    case MR_OP_FLOOR:
    case MR_OP_CEIL:
    case MR_OP_SQRT:
        return from_corners(op, a, a);
    case MR_OP_WRAP:
    case MR_OP_MODULO:
    case MR_OP_FMOD:
        return remainder_of(op, a, b);
    case MR_OP_EXP:
        return (mr_lc_range){0, INFINITY, a.may_be_nan, false};
    case MR_OP_POW:
        return a.may_be_minus ? MR_LC_ANY_NUMBER
                              : (mr_lc_range){0, INFINITY, a.may_be_nan || b.may_be_nan, false};
    case MR_OP_LOG:
    case MR_OP_LOG2:
    case MR_OP_LOG10:
        return logarithm(a);
    case MR_OP_BIT_AND:
    case MR_OP_BIT_OR:
    case MR_OP_BIT_XOR:
        return bitwise(op, a, b);
    default:
        return MR_LC_ANY_NUMBER;
    }
}
