/* Beyond mr_next_usage, for a host that stores each change of usage as it happens. */
#ifndef MR_ENGINE_USAGE_H
#define MR_ENGINE_USAGE_H

#include <moonrank/engine.h>

/* The association that the job is charged to, from 1, or 0. It holds until the next reload. */
uint32_t mr_job_association(const mr_engine *engine, const char *id);
/* False for 0, and past the last. */
bool mr_get_usage(mr_engine *engine, uint32_t association, mr_time now, mr_usage *usage);
/* mr_submit for a running job, which is charged as in `partition`. */
int mr_submit_running_in(mr_engine *engine, const mr_job *job, const char *partition, mr_time now,
                         mr_error *err);

#endif
