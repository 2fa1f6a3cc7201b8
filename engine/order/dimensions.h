/* The dimensions of the take index: the properties of a row that a take may set limits on. */
#pragma once

#include "util/error.h"

#define MR_INDEX_DIMENSIONS_MAX 64
#define MR_RESOURCE_NAME_MAX    63 /* Bytes. */

/* A partition or an account has a number, which is indexed as it is and also negated. The least of
 * each then gives the range of the numbers below a node. The two are always neighbours. */
typedef enum {
    MR_DIMENSION_PARTITION,
    MR_DIMENSION_NEGATED_PARTITION,
    MR_DIMENSION_ACCOUNT,
    MR_DIMENSION_NEGATED_ACCOUNT,
    MR_DIMENSION_NODES,
    MR_DIMENSION_TIME_LIMIT,
    MR_DIMENSION_CPUS, /* A job that starts uses up this one and those after it. */
    MR_DIMENSION_GPUS,
    MR_DIMENSION_MEMORY,
    MR_DIMENSION_RESOURCE, /* An item of the job's `tres`. */
} mr_dimension_kind;

typedef struct {
    mr_dimension_kind kind;
    char name[MR_RESOURCE_NAME_MAX + 1]; /* Of a resource, in lower case; else empty. */
} mr_dimension;

typedef struct {
    uint32_t count;
    bool by_queue; /* The index follows the jobs' queues. */
    mr_dimension items[MR_INDEX_DIMENSIONS_MAX];
} mr_dimensions;

/* Returns the dimension's index, or MR_NONE. */
uint32_t mr_dimensions_find(const mr_dimensions *dimensions, const mr_dimension *dimension);
/* Adds the dimension, and its negated one, unless it is there. Returns false if they don't fit. */
bool mr_dimensions_add(mr_dimensions *dimensions, const mr_dimension *dimension);

struct mr_engine;

/* Returns how much a row asks for. The dimension must not be a partition or an account. */
double mr_row_amount(const struct mr_engine *engine, const mr_dimension *dimension, uint32_t row);
