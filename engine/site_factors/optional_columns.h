/* The columns behind the job fields that a policy must ask for (needs.h). A site factor has those
 * that it needs, and fills them from the cluster state just before it scores. */
#pragma once

#include "engine/site_factors/cluster_state.h"
#include "engine/site_factors/view.h"

int mr_optional_columns_grow(mr_optional_columns *columns, mr_needs needs, uint32_t capacity,
                             mr_error *err);
void mr_optional_columns_clear(mr_optional_columns *columns);
/* Fills the cells of `count` slots: those listed or, for NULL, those from 0. */
void mr_optional_columns_fill(mr_optional_columns *columns, mr_needs needs, const mr_view *view,
                              const uint32_t *slots, uint32_t count);
