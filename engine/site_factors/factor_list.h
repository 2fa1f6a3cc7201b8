/* The site factors of one set of rules, with the points that each has given. */
#pragma once

#include "engine/site_factors/scorer.h"

#define MR_FACTOR_NAME_MAX 64

typedef struct mr_factor mr_factor;

/* A zeroed list is an empty one. */
typedef struct {
    mr_factor *items[MR_FACTORS_MAX];
    size_t count;
    struct mr_cluster_state *cluster_state; /* NULL unless a factor needs it. */
} mr_factors;

void mr_factors_clear(mr_factors *factors);
