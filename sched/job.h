/* A job as the scheduler model takes it, and what became of it. Jobs are given as one array, and
 * refer to each other by their index in it. */
#pragma once

#include "sched/cluster/cluster.h"

#include <moonrank/job.h>

/* Slurm plans with this for a job that has no time limit. No job of the model runs longer. */
#define MR_SCHED_YEAR ((mr_time)365 * 86400)

typedef enum { MR_AFTER_START, MR_AFTER_ANY, MR_AFTER_OK, MR_AFTER_NOT_OK } mr_dependency_kind;

/* A dependency on `count` jobs from `first` on, which is more than one for a whole array.
 * MR_AFTER_NOT_OK on no job at all stands for a dependency that has failed already. */
typedef struct {
    mr_dependency_kind kind;
    uint32_t first;
    uint32_t count;
    mr_time delay; /* For MR_AFTER_START. */
} mr_dependency;

typedef struct {
    /* What the engine and the policies see, and the resources that the job asks for. A job with
     * `placed_cpus` takes that many. Its state is MR_HELD for a job that stays held, MR_RUNNING for
     * one that has been running since `start`, and otherwise ignored. */
    mr_job job;
    mr_time run_time;  /* Of a whole run. The scheduler knows only the time limit. */
    mr_time begin;     /* It may not start earlier. */
    mr_time cancel_at; /* When its owner cancels it, if it has not ended; 0 for never. */
    bool fails;        /* Its exit status, for dependencies. */
    bool forbids_requeue;
    uint32_t bypassed; /* Its `job.bypassed` when the simulation begins. */

    /* Without this the job takes exactly `nodes` nodes and an equal part on each. With it the job
     * takes at least that many, and on each as many CPUs as it can. It must not ask for GPUs. */
    bool may_spread;
    bool is_exclusive;
    const char *gpu_type;    /* NULL or empty for any. */
    const char *constraints; /* May be NULL. */
    /* These three may be NULL. */
    const mr_node_list *only_nodes;
    const mr_node_list *excluded_nodes;
    const mr_node_list *running_on;

    /* The tasks of an array are neighbours, in order, and all but the first have this set. */
    bool continues_array;
    uint32_t throttle; /* The most tasks that may run at once; 0 for any number. */

    const mr_dependency *dependencies;
    uint32_t dependency_count;
    bool needs_one_dependency; /* One of them is enough, as with Slurm's "?". */
} mr_sched_job;

typedef enum {
    MR_STAGE_FUTURE,    /* Not submitted yet. */
    MR_STAGE_NEVER,     /* It can never run on this cluster. */
    MR_STAGE_NEXT_TASK, /* An earlier task of its array is still waiting. */
    MR_STAGE_BLOCKED,   /* By a hold, a begin time, a dependency or a throttle. */
    MR_STAGE_READY,
    MR_STAGE_RUNNING,
    MR_STAGE_ENDED,
} mr_job_stage;

typedef enum { MR_STARTED_BEFORE, MR_STARTED_BY_MAIN, MR_STARTED_BY_BACKFILL } mr_starter;

typedef struct {
    mr_job_stage stage;
    mr_time first_start; /* MR_NEVER until it starts. */
    mr_time start;       /* Of its latest run, like the next two. */
    uint32_t partition;  /* An index in the cluster. */
    mr_starter starter;
    mr_time end; /* MR_NEVER until it ends for good. */
    bool succeeded;
    uint32_t preemptions;
    double lost_cpu_seconds; /* In runs that were preempted. */
    double lost_gpu_seconds;
} mr_job_outcome;

/* What a job holds on each of `count` neighbouring nodes. */
typedef struct {
    uint32_t first;
    uint32_t count;
    mr_node_resources each;
} mr_node_share;

typedef struct {
    mr_node_share *shares;
    size_t count;
} mr_allocation;
