/* Keeps the Lua state exact when `score` sets persistent variables (symbolic/persistent.h).
 *
 * A kernel sets nothing. It reports each row's effects as a whole number. The lowest bits say which
 * assumptions the row relies on. Each higher bit stands for a group of scratch variables that the
 * same rows set. From these, the rows are chosen that the interpreter must run after all. */
#pragma once

#include "lua/compiler/common/dependencies.h"

/* With the bits of the assumptions, these fit in the 53 bits of a double. */
#define MR_LC_WRITE_GROUPS_MAX (53 - MR_LC_ASSUMPTIONS_MAX)

typedef struct {
    const mr_jobs *jobs;
    const mr_batch *batch;
    const uint64_t *effects; /* By row, like `points`. */
    int32_t *points;
} mr_lc_scored_rows;

/* Leaves undecided the first row that is undecided or relies on one of the `unmet` assumptions,
 * and all rows after it: running that row may change anything. Returns whether there was one. */
bool mr_lc_stop_at_unmet(const mr_lc_scored_rows *rows, uint32_t unmet);

/* Leaves undecided the last row that sets each group before each undecided row, and before the
 * batch's end. The interpreter runs undecided rows in order, so each of them, and whatever runs
 * after the batch, finds every variable as if all rows had been interpreted. Returns whether it
 * left any. */
bool mr_lc_leave_last_writers(const mr_lc_scored_rows *rows);
