/* Computes fair-share factors only as they are asked for: see mr_shares_compute_on_demand. */
#pragma once

#include "engine/fairshare/usage_order.h"

typedef struct mr_on_demand mr_on_demand;

/* These two accept NULL. */
void mr_on_demand_free(mr_on_demand *state);
/* Marks every factor as out of date, in an update in which usage decays by the factor `kept`.
 * Returns the order that must be told of the update's charges, or NULL. */
mr_usage_order *mr_on_demand_begin_update(mr_on_demand *state, double kept);

/* Computes every factor from `own_usage`, whether or not they are computed on demand. */
void mr_compute_all_factors(mr_shares *tree);
