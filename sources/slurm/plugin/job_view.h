/* Reads a job from the controller, and turns it into the job that `moonrank rank` would see. */
#pragma once

#include "sources/slurm/plugin/controller.h"

/* Start from a zeroed struct. */
typedef struct {
    mr_controller_job view;
    mr_slurm_job_strings strings;

    /* A cache of the names of users and groups, since a directory service can be slow. */
    mr_symbols numbers;
    const char **name_of; /* Indexed by symbol in `numbers`. */
    size_t capacity;
    mr_symbols names;
} mr_job_viewer;

void mr_job_viewer_clear(mr_job_viewer *viewer);

/* Reads a job into viewer->view. */
void mr_job_viewer_read(mr_job_viewer *viewer, const mr_controller *controller, void *job);
/* Converts the job last read, which must not have ended. The result is valid until the next read.
 * Returns NULL on failure. */
const mr_job *mr_job_viewer_complete(mr_job_viewer *viewer, mr_error *err);
