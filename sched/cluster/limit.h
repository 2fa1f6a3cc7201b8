/* The limits that a QOS, an association or a partition puts on jobs. */
#pragma once

#include "util/error.h"

typedef enum { MR_OWNER_QOS, MR_OWNER_ASSOCIATION, MR_OWNER_PARTITION } mr_limit_owner;

/* The scopes up to MR_SCOPE_RUN_MINUTES add up running jobs. The others look at one job. */
typedef enum {
    MR_SCOPE_GROUP, /* Slurm's Grp limits. */
    MR_SCOPE_USER,  /* For an association, the jobs of one user's association. */
    MR_SCOPE_ACCOUNT,
    MR_SCOPE_RUN_MINUTES, /* GrpTRESRunMins: each amount times the minutes that its job has left. */
    MR_SCOPE_JOB,
    MR_SCOPE_NODE,
} mr_limit_scope;

typedef enum {
    MR_LIMIT_JOBS,
    MR_LIMIT_CPUS,
    MR_LIMIT_MEMORY, /* MiB. */
    MR_LIMIT_NODES,
    MR_LIMIT_GPUS,
    MR_LIMIT_TIME, /* The time limit, in seconds. */
} mr_limit_resource;

typedef struct {
    const char *name; /* Slurm's, as in "MaxTRESPerUser". */
    mr_limit_owner owner;
    const char *owner_name; /* The QOS, account or partition. */
    const char *owner_user; /* Empty unless the owner is a user's association. */
    mr_limit_scope scope;
    mr_limit_resource resource;
    uint32_t gpu_type; /* A symbol of the cluster's strings, or 0 for GPUs of any type. */
    int64_t most;      /* MR_UNLIMITED lifts a limit that would otherwise be inherited. */
} mr_sched_limit;

typedef struct {
    mr_sched_limit *items;
    size_t count;
} mr_sched_limits;

/* Returns the limit of the list that has the scope and the resource of `like`, or NULL. */
mr_sched_limit *mr_sched_find_limit(const mr_sched_limits *limits, const mr_sched_limit *like);
/* Adds a limit, or replaces the one with its scope and resource. */
int mr_sched_set_limit(mr_sched_limits *limits, const mr_sched_limit *limit, mr_error *err);
