/* Slurm knows the records of an array by raw ids, and squeue prints them as 4711_3 or 4711_[4-9].
 */
#ifndef MR_EXPLAIN_ARRAY_ID_H
#define MR_EXPLAIN_ARRAY_ID_H

#include "engine/site/view.h"

#include <moonrank/engine.h>

/* The slot of the job whose id is `name`, or else of the record that holds the task or tasks named;
 * or MR_NONE. A task that is not in the array's own record costs a scan of a column of numbers. */
uint32_t mr_find_job_or_task(const mr_jobs *jobs, const char *name);

/* That job's id, for the caller to free, or else `name` itself. On failure: NULL. */
char *mr_resolve_array_id(const mr_engine *engine, const char *name, mr_error *err);

#endif
