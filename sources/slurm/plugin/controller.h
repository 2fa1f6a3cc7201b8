/* All that the plugin knows of the controller that it runs in. */
#ifndef MR_SOURCES_SLURM_PLUGIN_CONTROLLER_H
#define MR_SOURCES_SLURM_PLUGIN_CONTROLLER_H

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/jobs/job.h"

typedef enum { MR_PHASE_PENDING, MR_PHASE_RUNNING, MR_PHASE_ENDED } mr_phase;

/* What is cheap enough to read from every job in every update. */
typedef struct {
    void *job; /* The host's own record; good for one hook. */
    uint32_t id;
    uint32_t array_id;    /* 0 if it belongs to no array. */
    int32_t value;        /* Its site factor. */
    uint32_t fingerprint; /* Changes with whatever can change without a call of the set hook. */
    mr_phase phase;
} mr_job_summary;

/* A job in full. Its strings last until the next job is read. */
typedef struct {
    mr_slurm_job slurm; /* The controller leaves the names of the user and the group unset. */
    uint32_t user_id;
    uint32_t group_id;
} mr_controller_job;

typedef void (*mr_visitor)(void *data, const mr_job_summary *summary);

/* Only the two logs are called outside a job hook, or from another thread. */
typedef struct {
    /* Visits every job, ended ones too, in an order that rarely changes. Never called from the set
     * hook, whose caller may be walking the same list. */
    void (*each_job)(mr_visitor visit, void *data);
    /* A hint that a job which has not ended will be read: once for its record, and again, when that
     * should have come, for what it points to. */
    void (*prefetch_job)(const void *job, bool has_record);
    void (*read_job)(void *job, mr_controller_job *view);
    void (*write_job)(void *job, int32_t value);
    /* Fills in the settings, partitions and associations. Returns false if memory ran out. */
    bool (*read_cluster)(mr_cluster *cluster);
    mr_log log_info;
    mr_log log_error;
    size_t value_offset; /* Where write_job writes in a record, so that it can be fetched ahead. */
} mr_controller;

#endif
