/* When one job overtakes another, if nothing but the time changes. */
#ifndef MR_FORMATS_FORECAST_H
#define MR_FORMATS_FORECAST_H

#include "formats/reasons.h"

#define MR_FORECAST_HORIZON ((mr_time)30 * 86400)

/* Sets the comparison's `horizon` and `overtakes_at`. Its explanations must be copies, since the
 * engine's own does not last. It tries moments that lie a minute apart at first and an hour apart
 * at most, then bisects to the second: a lead that comes and goes between two of them is missed.
 * The horizon ends early where a policy fails for either job. */
int mr_forecast_overtaking(mr_engine *engine, mr_comparison *comparison, mr_time horizon,
                           mr_error *err);

#endif
