/* The interface through which the plugin reads and writes slurmctld's data. The files in
 * slurmctld/ implement it for Slurm, and the tests for a fake controller. */
#pragma once

#include "engine/site_factors/cluster_state.h"
#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/jobs/job.h"

typedef enum { MR_PHASE_PENDING, MR_PHASE_RUNNING, MR_PHASE_ENDED } mr_phase;

/* The part of a job that is cheap enough to read from every job in every update. */
typedef struct {
    void *job; /* The controller's own record, valid until the hook returns. */
    uint32_t id;
    uint32_t array_id; /* 0 if the job is not part of an array. */
    int32_t value;     /* The job's site factor. */
    /* A hash of the fields that Slurm changes without calling the set hook. */
    uint32_t fingerprint;
    mr_phase phase;
} mr_job_summary;

/* A job in full. Its strings last until the next job is read. */
typedef struct {
    mr_slurm_job slurm; /* The controller leaves the names of the user and the group unset. */
    uint32_t user_id;
    uint32_t group_id;
} mr_controller_job;

/* Returns 0, as Slurm's lists want it. */
typedef int (*mr_job_visitor)(void *job, void *data);

/* Unless noted, only the two log functions may be called outside a job hook's own thread. */
typedef struct {
    /* Visits every job, including ended ones, in an order that rarely changes. The set hook never
     * calls this, because its caller may be iterating over the same list. */
    void (*each_job)(mr_job_visitor visit, void *data);
    size_t (*count_jobs)(void); /* Exactly those. */
    /* Another thread may call this for the update hook, which then waits for that thread. */
    void (*summarize_jobs)(void *const *jobs, size_t count, mr_job_summary *summaries);
    /* Prefetches a job that has not ended. It is called twice: first for the record, and later,
     * with `has_record`, for what the record points to. */
    void (*prefetch_job)(const void *job, bool has_record);
    void (*read_job)(void *job, mr_controller_job *view);
    uint32_t (*read_priority)(const void *job); /* Slurm's own, from its last calculation. */
    void (*write_job)(void *job, int32_t value);
    /* Fills in the settings, partitions and associations. Returns false if memory ran out. */
    bool (*read_cluster)(mr_cluster *cluster);
    mr_log log_info;
    mr_log log_error;
    size_t value_offset; /* The offset in a record at which write_job writes, for prefetching. */
    /* Counts the nodes and adds the maintenance. As with each_job, the set hook never calls this.
     * Returns false if memory ran out. */
    bool (*read_nodes)(mr_cluster_state *state);
    const char *conf_file; /* The controller's slurm.conf, for sacct. May be NULL. */
} mr_controller;
