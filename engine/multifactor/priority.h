/* The weighted sum that turns the factors into a priority. */
#pragma once

#include "engine/multifactor/inputs.h"

/* Returns the site points of the job in `slot`, summed from `points` or, if that is NULL, from the
 * points that each site factor has stored. */
int64_t mr_site_total(const mr_priority_inputs *inputs, uint32_t slot, const int32_t *points);

/* Returns a row's priority at `now`, with `site` points. Fills in the built-in `parts`. */
uint32_t mr_row_priority(const mr_priority_inputs *inputs, uint32_t row, mr_time now, int64_t site,
                         mr_part parts[MR_BUILTIN_COUNT]);

/* Sets the priority of every row of the selected jobs. Their site factors have been scored. */
void mr_set_priorities(const mr_priority_inputs *inputs, const mr_selection *selection,
                       mr_time now);
