/* Range analysis: bounds on a node's value for any job. They let the compiler drop checks. */
#pragma once

#include "engine/kernel/ops.h"
#include "lua/compiler/compile.h"

#include <math.h>

typedef struct {
    double low; /* Neither end is NaN; both are included. */
    double high;
    bool may_be_nan;
    bool may_be_minus; /* Negative, or -0. */
} mr_lc_range;

#define MR_LC_ANY_NUMBER ((mr_lc_range){-INFINITY, INFINITY, true, true})

static inline mr_lc_range mr_lc_between(double low, double high)
{
    return (mr_lc_range){low, high, false, signbit(low) != 0};
}

static inline double mr_lc_magnitude(mr_lc_range range)
{
    return fmax(-range.low, range.high);
}

/* Returns the assumed range of a `ctx` field. A batch outside it goes to the interpreter. */
mr_lc_range mr_lc_ctx_range(mr_ctx_field field);
/* The range of an operation's result. For MR_OP_SELECT, `a` and `b` are its two choices. */
mr_lc_range mr_lc_range_of(mr_op op, mr_lc_range a, mr_lc_range b);
