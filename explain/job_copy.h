/* A copy of a job that owns its strings, and so outlives any change to the engine. */
#pragma once

#include "util/intern.h"

#include <moonrank/engine.h>

typedef struct {
    mr_job job;
    mr_pair *extra;
    mr_symbols texts;
} mr_owned_job;

/* `copy` is zeroed, and must be cleared even after a failure. */
int mr_copy_job(mr_owned_job *copy, const mr_job *job, mr_error *err);
void mr_owned_job_clear(mr_owned_job *copy);
