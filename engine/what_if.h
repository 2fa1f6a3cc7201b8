/* Asks a site factor about a job that is not in the queue. */
#ifndef MR_ENGINE_WHAT_IF_H
#define MR_ENGINE_WHAT_IF_H

#include <moonrank/engine.h>

/* The points that site factor `index` would give `job` at `now`, were it ready and the first of its
 * peers. All else is as for mr_forecast. A failure of the factor is MR_EPOLICY. */
int mr_try_job(mr_engine *engine, size_t index, const mr_job *job, mr_time now, int32_t *points,
               mr_error *err);

#endif
