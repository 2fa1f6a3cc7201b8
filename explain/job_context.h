/* Gathers from an engine all that a report on one job needs. */
#ifndef MR_EXPLAIN_JOB_CONTEXT_H
#define MR_EXPLAIN_JOB_CONTEXT_H

#include "explain/summary.h"

/* It owns its explanations, and outlives any change to the engine. */
typedef struct {
    mr_job_context *places; /* In the order of the queue. */
    size_t count;
    size_t capacity;
} mr_inquiry;

/* Finds the rows of a pending job in `partitions` (names with commas, or NULL for all). It takes
 * the engine's walk, and is linear in the rows. Start from a zeroed inquiry, and clear it even
 * after a failure. */
int mr_inquire(mr_engine *engine, const char *id, const char *partitions, mr_inquiry *inquiry,
               mr_error *err);
void mr_clear_inquiry(mr_inquiry *inquiry);

/* Says why `job`, which is NULL if there is none, has no row in `partitions`. Gives -1. */
int mr_reject_inquiry(const mr_job *job, const char *id, const char *partitions, mr_error *err);

#endif
