/* Finds when one job overtakes another, and when it falls behind again, if nothing but the time
 * changes. */
#pragma once

#include "explain/report.h"

#define MR_OVERTAKE_HORIZON ((mr_time)30 * 86400)

/* Compares the report's `compared` row with `other`. Their explanations must be copies, since the
 * engine's own does not last. It tries moments that lie a minute apart at first and an hour apart
 * at most, then bisects to the second: a lead that comes and goes between two of them is missed.
 * The horizon ends early where a policy fails for either job, or at `deadline` on the monotonic
 * clock. */
int mr_compare_with(mr_engine *engine, mr_job_report *report, const mr_job_context *other,
                    double deadline, mr_error *err);
