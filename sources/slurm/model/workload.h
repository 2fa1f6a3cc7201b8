/* Jobs for the scheduler model, with what Slurm recorded of each. A reader adds drafts in any
 * order, and mr_workload_finish sorts them and ties arrays and dependencies together. */
#pragma once

#include "sched/job.h"
#include "util/arena.h"

#define MR_TASKS_MAX 4000001 /* In one array, as in Slurm. */

typedef struct {
    int64_t number; /* The job's id, or its array's. */
    int64_t task;   /* -1 unless it is a task of an array. */
    int64_t raw_id;
    const char *dependency; /* In Slurm's syntax, or NULL. */
    const char *hosts;      /* Where it first ran, or NULL. */
    mr_time eligible;       /* These three are MR_UNSET if they are not known. */
    mr_time start;          /* Of its first run. For a waiting job, Slurm's estimate. */
    mr_time end;
    mr_time last_start;
    bool was_interrupted;  /* Its last run ended in a way that can requeue a job. */
    bool is_main_start;    /* The main scheduler made its first start. */
    bool has_gpus_per_job; /* This and the next are known only for a job in the queue. */
    int64_t cpus_per_task;
    uint32_t preemptions;
    mr_time lost_seconds; /* In runs that were preempted. */
    double billing;       /* What it was charged for a second. */
} mr_job_record;

typedef struct {
    mr_sched_job job;
    mr_job_record record;
    bool sorts_by_id; /* For a queue, where a requeued job must stay ahead of its dependents. */
} mr_job_draft;

/* A zeroed workload is empty. */
typedef struct {
    mr_sched_job *jobs; /* These two are by submit time, id and task, once it is finished. */
    mr_job_record *records;
    size_t count;
    size_t most_tasks; /* That mr_workload_add_tasks takes from one list; 0 for all. */

    mr_job_draft *drafts;
    size_t draft_count;
    size_t draft_capacity;
    mr_symbols strings;
    mr_arena arena;
} mr_workload;

void mr_workload_clear(mr_workload *workload);

/* Returns a draft of a job with nothing recorded. */
mr_job_draft mr_job_draft_of(const mr_job *job);
/* Adds a draft, with copies of its strings and extras. */
int mr_workload_add(mr_workload *workload, mr_job_draft draft, mr_error *err);
/* Adds a draft for each task of a list such as "1-9:2,12%4", with ids such as 17_3. */
int mr_workload_add_tasks(mr_workload *workload, mr_job_draft draft, const char *tasks,
                          mr_error *err);
/* Sets `*nodes` to the cluster's nodes in a host list. The workload owns the result. */
int mr_workload_nodes(mr_workload *workload, const mr_sched_cluster *cluster, const char *hosts,
                      const mr_node_list **nodes, mr_error *err);
int mr_workload_finish(mr_workload *workload, mr_error *err);

/* Sets the draft's GPU type from a TRES list, if that names exactly one. */
int mr_workload_gpu_type(mr_workload *workload, const char *tres, mr_job_draft *draft,
                         mr_error *err);
/* Whether an even split of the job's CPUs is more than any node of the cluster has. That shows that
 * the job asked for tasks rather than nodes. */
bool mr_must_spread(const mr_sched_cluster *cluster, const mr_job *job);
