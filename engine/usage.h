/* Fair-share usage as data, for a host that stores it across restarts. */
#ifndef MR_ENGINE_USAGE_H
#define MR_ENGINE_USAGE_H

#include <moonrank/engine.h>

/* Its names belong to the rules, and none is NULL. */
typedef struct {
    const char *account;
    const char *user;
    const char *partition;
    double configured;
    double usage;
    mr_time as_of;
} mr_usage;

/* The association that the job is charged to, from 1, or 0. It holds until the next reload. */
uint32_t mr_job_association(const mr_engine *engine, const char *id);
/* False for 0, and past the last. */
bool mr_get_usage(mr_engine *engine, uint32_t association, mr_time now, mr_usage *usage);
/* The jobs that now run in that association are taken to have run since `as_of`. It does nothing if
 * there is no such association, or its configured usage has changed, just as a reload would. */
void mr_restore_usage(mr_engine *engine, const mr_usage *usage, mr_time now);
/* mr_submit for a running job, which is charged as in `partition`. */
int mr_submit_running_in(mr_engine *engine, const mr_job *job, const char *partition, mr_time now,
                         mr_error *err);

#endif
