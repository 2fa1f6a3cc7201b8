/* A controller for the plugin's tests, whose jobs are plain structures that a test may change at
 * will. It has one partition, "batch". */
#pragma once

#include "sources/slurm/plugin/controller.h"

#include <semaphore.h>

enum { FAKE_JOBS_MAX = 6000 };

typedef struct {
    mr_job_summary summary;
    int64_t cpus;
    mr_time submit;
    bool is_held;
    uint32_t priority;
    int32_t manual; /* The value that the plugin should arrive at. */
} fake_job;

typedef struct {
    fake_job jobs[FAKE_JOBS_MAX];
    size_t job_count;
    mr_time max_time; /* Of the partition. */
    char last_error[1024];

    /* While this is set, the worker stops when it logs a load, until it may go on. */
    _Atomic bool stalls_after_loading;
    sem_t has_stalled;
    sem_t may_go_on;
} fake_cluster;

/* The controller's functions take no context, so there is one cluster. */
extern fake_cluster fake;
extern const mr_controller fake_controller;

mr_job_summary fake_summarize(fake_job *job);
