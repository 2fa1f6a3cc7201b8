#include "lua/compiler/codegen/effects.h"

/* The interpreter skips the other rows, so they have no effects. */
static bool is_pending(const mr_lc_scored_rows *rows, uint32_t row)
{
    return mr_is_pending(mr_jobs_state(rows->jobs, mr_batch_slot(rows->batch, row)));
}

bool mr_lc_stop_at_unmet(const mr_lc_scored_rows *rows, uint32_t unmet)
{
    bool has_stopped = false;
    for (uint32_t row = 0; row < rows->batch->count; row++) {
        has_stopped |= (rows->points[row] == MR_UNDECIDED || (rows->effects[row] & unmet)) &&
                       is_pending(rows, row);
        if (has_stopped)
            rows->points[row] = MR_UNDECIDED;
    }
    return has_stopped;
}

bool mr_lc_leave_last_writers(const mr_lc_scored_rows *rows)
{
    const uint64_t all_groups = UINT64_MAX << MR_LC_ASSUMPTIONS_MAX;
    uint64_t wanted = all_groups; /* The groups whose last writer has not been found yet. */
    bool has_left = false;
    for (uint32_t row = rows->batch->count; row-- > 0;) {
        bool is_undecided = rows->points[row] == MR_UNDECIDED;
        if (!(is_undecided || (rows->effects[row] & wanted)) || !is_pending(rows, row))
            continue;
        wanted = is_undecided ? all_groups : wanted & ~rows->effects[row];
        rows->points[row] = MR_UNDECIDED;
        has_left = true;
    }
    return has_left;
}
