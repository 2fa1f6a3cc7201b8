/* The operations of a kernel, and what each means for one row. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "util/error.h"

#include <string.h>

/* 2^53: doubles hold every whole number that is nearer to 0. */
#define MR_EXACT_LIMIT 9007199254740992.0

typedef enum {
    MR_OP_COLUMN, /* A number of the job. */
    MR_OP_FIND,   /* Finds the row's entry in a lookup. It has no result. */
    MR_OP_FETCH,  /* A cell of that entry. */
    MR_OP_COPY,
    MR_OP_ADD,
    MR_OP_SUBTRACT,
    MR_OP_MULTIPLY,
    MR_OP_DIVIDE,
    MR_OP_WRAP, /* a - floor(a / b) * b: the modulo of small whole numbers. */
    MR_OP_MIN,  /* This and the next give `a` on a tie or NaN. */
    MR_OP_MAX,
    MR_OP_NEGATE,
    MR_OP_ABS,
    MR_OP_FLOOR,
    MR_OP_CEIL,
    MR_OP_SQRT,
    MR_OP_LESS,
    MR_OP_LESS_EQUAL,
    MR_OP_EQUAL,
    MR_OP_AND,
    MR_OP_OR,
    MR_OP_NOT,
    MR_OP_SELECT, /* a ? b : c */
    /* The rest go row by row, most through the C library, whose rounding they must keep. */
    MR_OP_MODULO, /* With the sign of `b`. */
    MR_OP_FMOD,
    MR_OP_POW,
    MR_OP_EXP,
    MR_OP_LOG,
    MR_OP_LOG2,
    MR_OP_LOG10,
    MR_OP_SIN,
    MR_OP_COS,
    MR_OP_TAN,
    MR_OP_TANH,
    MR_OP_ASIN,
    MR_OP_ACOS,
    MR_OP_ATAN2,
    MR_OP_BIT_AND, /* This and the rest read a number past MR_EXACT_LIMIT as 0. */
    MR_OP_BIT_OR,
    MR_OP_BIT_XOR,
    MR_OP_SHIFT, /* Of 64 bits, leftward, filling with zeros. */
    MR_OP_COUNT,
} mr_op;

typedef struct {
    const char *name;
    unsigned arity;
    double (*unary)(double); /* One of these two, but for COLUMN, FIND, FETCH and SELECT. */
    double (*binary)(double, double);
} mr_op_info;

extern const mr_op_info mr_ops[MR_OP_COUNT];

/* For any operation from MR_OP_COPY on. */
double mr_op_apply(mr_op op, double a, double b, double c);

/* Returns the work that the operands add to the operation's usual (mr_kernel_work). Only a
 * remainder has any: it takes a step for each bit of its quotient. */
uint64_t mr_op_extra_work(mr_op op, double a, double b);

static inline double mr_condition(bool holds)
{
    uint64_t bits = holds ? UINT64_MAX : 0;
    double condition;
    memcpy(&condition, &bits, sizeof condition);
    return condition;
}

static inline bool mr_holds(double condition)
{
    return condition != 0;
}
