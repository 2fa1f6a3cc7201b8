/* Fair Tree's order of siblings, kept from one update to the next so that one user's rank can be
 * found without ranking everyone.
 *
 * Decay scales all usage alike and so changes no order. Usage is therefore kept here as it would be
 * without the decay since the last sort, and an update touches only the associations that were
 * charged. Those figures are estimates, with a known bound on their error. A rank is returned only
 * if it is certain in spite of that. */
#pragma once

#include "engine/fairshare/shares.h"

typedef struct mr_usage_order mr_usage_order;

/* Borrows the finalized tree. The order is not valid until it is sorted. On failure: NULL. */
mr_usage_order *mr_usage_order_new(const mr_shares *tree);
void mr_usage_order_free(mr_usage_order *order); /* Accepts NULL. */

/* Starts afresh from the tree's usage, which must have been summed. */
void mr_usage_order_sort(mr_usage_order *order);
/* Returns false if the order has to be sorted before it can answer. */
bool mr_usage_order_is_valid(const mr_usage_order *order);
/* Notes that all usage has been multiplied by `kept`. Returns whether the order is still valid. */
bool mr_usage_order_decay(mr_usage_order *order, double kept);
/* Notes a change in an association's own usage. A fall makes the order invalid. */
void mr_usage_order_change(mr_usage_order *order, uint32_t association, double from, double to);

/* Returns how many users Fair Tree ranks above this one, or MR_NONE if that is not certain. */
uint32_t mr_usage_order_users_above(const mr_usage_order *order, uint32_t user);
