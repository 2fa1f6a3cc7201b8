/* A job, as callers describe it. */
#ifndef MOONRANK_JOB_H
#define MOONRANK_JOB_H

#include <moonrank/base.h>

#include <string.h>

MR_BEGIN_DECLS

typedef enum mr_state MR_ENUM_BASE {
    MR_READY = 1,
    MR_BLOCKED, /* Waits for a dependency or a begin time. */
    MR_HELD,
    MR_RUNNING,
} mr_state;

typedef struct mr_pair {
    const char *name;
    const char *value;
} mr_pair;

/* Start from mr_job_defaults(). A NULL string is an empty one. Amounts are for the whole job. */
typedef struct mr_job {
    size_t size; /* Of this structure as the caller was compiled, so that it can grow. */
    const char *id;
    mr_state state;

    mr_time submit;
    mr_time eligible;   /* When its wait begins to count. MR_UNSET: at `submit`. May be MR_NEVER. */
    mr_time start;      /* 0 until it runs. */
    mr_time deadline;   /* Or MR_NEVER. */
    mr_time time_limit; /* MR_UNSET: its partition's maximum. May be MR_UNLIMITED. */

    int64_t nodes;
    int64_t cpus;
    int64_t placed_cpus; /* For job size, where whole cores or nodes come to more. 0: `cpus`. */
    int64_t gpus;
    int64_t memory; /* MiB. */
    int64_t nice;
    int64_t restarts;
    int64_t tasks;          /* Pending tasks of an array, else 1. */
    int64_t manual;         /* Site points set by an administrator. */
    int64_t fixed_priority; /* Replaces the sum of the factors. 0: none. */

    const char *name;
    const char *user;
    const char *group;
    const char *account;
    const char *qos;
    const char *application;
    const char *reservation;
    const char *comment;
    const char *admin_comment;
    const char *partitions; /* One name, or several with commas. */
    const char *tres;       /* Resources beyond those above, as in "gres/gpu:a100=2,license/x=1". */

    const mr_pair *extra; /* What policies read as job.extra.NAME. An empty value is none. */
    size_t extra_count;

    const char *queue;  /* A leaf of the queue tree, as in "root.tenants.a": see mr_queue. */
    int64_t array_task; /* The number of an array's next task, or of the task that this job is. */
} mr_job;

/* A ready job of one task on one CPU of one node. It lacks only `id` and `submit`. */
static inline mr_job mr_job_defaults(void)
{
    mr_job job;
    memset(&job, 0, sizeof job);
    job.size = sizeof job;
    job.state = MR_READY;
    job.eligible = job.time_limit = MR_UNSET;
    job.deadline = MR_NEVER;
    job.nodes = job.cpus = job.tasks = 1;
    return job;
}

MR_API int mr_job_init(mr_job *job, size_t size, mr_error *err);

/* "ready", "blocked", "held" or "running"; "" for any other value. Static text. */
MR_API const char *mr_state_name(mr_state state);

MR_END_DECLS

#endif
