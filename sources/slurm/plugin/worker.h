/* The thread on which all Lua runs. A hook waits for it until a deadline and then leaves it to
 * finish alone, so that not even a step which cannot be interrupted holds Slurm's lock.
 *
 * What tasks work on belongs to whoever has claimed the worker, or else to the task that runs.
 * Deadlines are in mr_monotonic_seconds. */
#ifndef MR_SOURCES_SLURM_PLUGIN_WORKER_H
#define MR_SOURCES_SLURM_PLUGIN_WORKER_H

#include "util/error.h"

typedef struct mr_worker mr_worker;

mr_worker *mr_worker_new(mr_error *err);
/* Of a worker that the caller has claimed. */
void mr_worker_free(mr_worker *worker);

/* False if it is still busy or claimed at the deadline. */
bool mr_worker_claim(mr_worker *worker, double deadline);
/* Either of these ends a claim. The second says whether the task was done by the deadline. */
void mr_worker_release(mr_worker *worker);
bool mr_worker_run(mr_worker *worker, void (*task)(void *data), void *data, double deadline);

#endif
