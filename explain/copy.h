/* Copies of jobs and explanations that own their texts, and so outlive the engine's. */
#ifndef MR_EXPLAIN_COPY_H
#define MR_EXPLAIN_COPY_H

#include "util/intern.h"

#include <moonrank/engine.h>

typedef struct {
    mr_job job;
    mr_pair *extra;
    mr_symbols texts;
} mr_owned_job;

/* Into a zeroed one, which needs clearing even after a failure. */
int mr_copy_job(mr_owned_job *kept, const mr_job *job, mr_error *err);
void mr_owned_job_clear(mr_owned_job *kept);

/* What mr_explain gives, with each site factor's score filled in. On failure: NULL. */
const mr_explanation *mr_copy_explanation(mr_engine *engine, const char *id, const char *partition,
                                          mr_error *err);
/* Only for what mr_copy_explanation gave. Accepts NULL. */
void mr_free_explanation(const mr_explanation *why);

#endif
