/* A job as Slurm describes it. squeue's readers and the plugin each fill in an mr_slurm_job, and
 * mr_slurm_job_convert derives the engine's job from it, so policies see the same job in both. */
#pragma once

#include "formats/values/units.h"
#include "util/comma_list.h"

#include <moonrank/job.h>

/* The extra that lists every QOS of a job that asks for several. */
#define MR_EXTRA_QOS_LIST "qos_list"

/* The kinds of node sharing that affect job size. Any other kind counts as the default. */
typedef enum {
    MR_SHARING_DEFAULT,
    MR_SHARING_EXCLUSIVE, /* --exclusive: whole nodes. */
    MR_SHARING_USER,      /* --exclusive=user. */
} mr_slurm_sharing;

/* Start from mr_slurm_job_defaults(). Unless noted, an unset number is 0. Strings may be NULL. */
typedef struct {
    /* A reader copies plain fields, such as the name, straight into this. It sets `state` from
     * Slurm's job state alone, and leaves the id, the resources and the extras to conversion. */
    mr_job job;
    int64_t job_id;
    int64_t priority; /* Slurm's own, where 0 means held; or MR_UNSET. */
    const char *reason;
    const char *dependency;
    const char *constraints;
    const char *licenses;
    const char *wckey;
    const char *qos_list;
    const char *preempt_type; /* The cluster's PreemptType, such as "preempt/qos". */
    int64_t array_job_id;
    int64_t array_task_id;   /* -1 unless the record is a single task of an array. */
    const char *array_tasks; /* The tasks that are still pending, as in "1-9:2%4". */
    int64_t het_job_id;      /* The id of the first component, if the job is heterogeneous. */
    int64_t het_job_offset;
    bool is_expedited;

    /* Resources come from a TRES list. The other members supply what the list leaves out. */
    const char *requested_tres; /* As in "cpu=4,mem=8G,node=1". */
    const char *allocated_tres;
    const char *tres_per_job;
    const char *tres_per_node;
    const char *tres_per_task;
    int64_t cpu_count; /* Conversion sets it to the CPUs that Slurm's own factors count. */
    int64_t cpus_per_gpu;
    int64_t node_count;
    int64_t task_count;      /* --ntasks. */
    int64_t memory_per_node; /* In MiB. */
    int64_t memory_per_cpu;

    /* Only placement.h, merge.h and the scheduler model use the rest, so the plugin leaves it
     * unset. */
    mr_slurm_sharing sharing;
    int64_t cpus_per_task;
    int64_t tasks_per_node;
    int64_t tasks_per_core;
    int64_t threads_per_core;
    int64_t min_cpus_per_node;
    int64_t max_nodes;
    int64_t max_cpus;
    mr_time expected_start;
    mr_time begin;     /* The earliest time at which the job may start. */
    const char *nodes; /* This and the next two are host lists. */
    const char *required_nodes;
    const char *excluded_nodes;
    bool forbids_requeue;
} mr_slurm_job;

static inline mr_slurm_job mr_slurm_job_defaults(void)
{
    return (mr_slurm_job){.job = mr_job_defaults(), .priority = MR_UNSET, .array_task_id = -1};
}

/* Receives an unconverted job, which lasts for the call. Returns 0, or -1 with `err` set. */
typedef int (*mr_slurm_job_sink)(void *data, mr_slurm_job *job, mr_error *err);

/* Receives a job both as Slurm describes it and as the engine takes it. */
typedef int (*mr_job_detail_sink)(void *data, const mr_slurm_job *slurm, const mr_job *job,
                                  mr_error *err);

/* Holds the strings of one converted job. Zero it, reuse it for any number of jobs, and then call
 * mr_buffer_clear on `tres`. */
typedef struct {
    mr_short_text id;
    mr_short_text array_job_id;
    mr_short_text array_task_id;
    mr_short_text begin_time;
    mr_short_text het_job_id;
    mr_short_text het_job_offset;
    char gpu_type[128];
    mr_pair extras[15];
    mr_buffer tres;
} mr_slurm_job_strings;

/* Completes slurm->job, which then points into `strings`. It does not call mr_check_job. */
int mr_slurm_job_convert(mr_slurm_job *slurm, mr_slurm_job_strings *strings, mr_error *err);

/* Returns "qos" for a setting such as "preempt/qos", and NULL for one that is unset or "none". */
const char *mr_slurm_plugin_name(const char *setting);
/* Appends "first-last", or a single task, to a list such as `array_tasks`. */
void mr_put_task_range(mr_buffer *list, int64_t first, int64_t last);
/* Counts the GPUs in a list such as "gres:gpu:2", "gpu:a100" or "gres/gpu:h100:1,gres/gpu=2". */
int64_t mr_count_gpus(const char *list);
/* Counts the GPUs in a node's Gres or GresUsed, as in "gpu:a100:3(IDX:0,2-3),nvme:1". */
int64_t mr_count_node_gpus(const char *gres);
/* Returns the type of GPU in such a list, which is empty unless the list names exactly one. */
mr_item mr_find_gpu_type(const char *list);
