/* Reads a job from the controller, and turns it into the job that `moonrank rank` would see. */
#pragma once

#include "sources/slurm/plugin/controller.h"

typedef struct {
    const char *name;   /* NULL or "" until a look-up has succeeded. */
    uint64_t failed_in; /* The round of the last look-up that failed. */
} mr_cached_name;

/* Start from a zeroed struct. */
typedef struct {
    mr_controller_job view;
    mr_slurm_job_strings strings;

    /* A cache of the names of users and groups, since a directory service can be slow. */
    mr_symbols numbers;
    mr_cached_name *name_of; /* Indexed by symbol in `numbers`. */
    size_t capacity;
    mr_symbols names;
    uint64_t round;
} mr_job_viewer;

void mr_job_viewer_clear(mr_job_viewer *viewer);
/* Lets the names that could not be found be looked up again. Between two calls each is tried once,
 * however many jobs have it. */
void mr_job_viewer_retry_names(mr_job_viewer *viewer);

/* Reads a job into viewer->view. */
void mr_job_viewer_read(mr_job_viewer *viewer, const mr_controller *controller, void *job);
/* Converts the job last read, which must not have ended. The result is valid until the next read.
 * Returns NULL on failure. */
const mr_job *mr_job_viewer_complete(mr_job_viewer *viewer, mr_error *err);
