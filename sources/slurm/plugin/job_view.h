/* Turns the host's view of a job into the job that `moonrank rank` would read. */
#ifndef MR_SOURCES_SLURM_PLUGIN_JOB_VIEW_H
#define MR_SOURCES_SLURM_PLUGIN_JOB_VIEW_H

#include "sources/slurm/plugin/controller.h"

/* Start from a zeroed one. */
typedef struct {
    mr_controller_job view;
    mr_slurm_job_strings strings;

    /* The names of users and groups, since a directory service can be slow. */
    mr_symbols numbers;
    const char **name_of; /* By symbol in `numbers`. */
    size_t capacity;
    mr_symbols names;
} mr_job_viewer;

void mr_job_viewer_clear(mr_job_viewer *viewer);

/* Reads a job into viewer->view. */
void mr_job_viewer_read(mr_job_viewer *viewer, const mr_controller *controller, void *job);
/* Completes that job, which has not ended. Good until the next is read; on failure NULL. */
const mr_job *mr_job_viewer_complete(mr_job_viewer *viewer, mr_error *err);

#endif
