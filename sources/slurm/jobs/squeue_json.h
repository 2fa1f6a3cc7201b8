/* The job records of `squeue --json` and slurmrestd, from Slurm 21.08 on. */
#ifndef MR_SOURCES_SLURM_JOBS_SQUEUE_JSON_H
#define MR_SOURCES_SLURM_JOBS_SQUEUE_JSON_H

#include "formats/job_file/job_file.h"

typedef enum {
    MR_SHARING_DEFAULT,
    MR_SHARING_EXCLUSIVE, /* --exclusive: whole nodes. */
    MR_SHARING_USER,      /* --exclusive=user. */
    MR_SHARING_MCS,       /* --exclusive=mcs. */
    MR_SHARING_TOPOLOGY,  /* --exclusive=topo. */
    MR_SHARING_OVERSUBSCRIBE,
} mr_slurm_sharing;

/* A job, with what only Slurm has. A number that the record leaves unset is 0, unless noted. */
typedef struct {
    /* Under its raw id. `partitions` keeps the order that the record gives. Its amounts are the
     * request, or the allocation once it runs. */
    mr_job job;
    mr_slurm_sharing sharing;
    int64_t job_id;
    int64_t priority; /* Slurm's own. */
    int64_t association_id;
    int64_t user_id;
    int64_t array_job_id;
    int64_t array_task_id;   /* -1 if none. */
    const char *array_tasks; /* Those still pending, as in "1-9:2%4"; or "". */
    int64_t task_count;      /* --ntasks. */
    int64_t cpus_per_task;
    int64_t cpus_per_gpu;
    int64_t tasks_per_node;
    int64_t tasks_per_core;
    int64_t threads_per_core;
    int64_t cpus_per_node; /* The least on each. */
    int64_t node_count;    /* Slurm's estimate; `job.nodes` is the request. */
    int64_t max_nodes;
    int64_t cpu_count; /* The record's `cpus`; `job.cpus` is the request. */
    int64_t max_cpus;
    mr_time expected_start;
    mr_time begin;      /* The earliest that it may start. */
    mr_time time_min;   /* Seconds. */
    const char *reason; /* Such as "Priority"; or "". */
    const mr_json *record;
} mr_squeue_job;

/* `job` lasts for the call. Errors are as for mr_job_sink. */
typedef int (*mr_squeue_sink)(void *data, const mr_squeue_job *job, mr_error *err);

/* Gives `sink` the job of one record, unless it has ended. */
int mr_read_squeue_record(const mr_json *record, mr_squeue_sink sink, void *data, mr_error *err);
/* Gives `sink` each job of the file that has not ended. */
int mr_read_squeue_json(const char *path, mr_squeue_sink sink, void *data, mr_error *err);

/* The mr_job_converter with which mr_read_job_file reads these records. */
mr_record_outcome mr_squeue_convert(const mr_json *record, mr_job_sink sink, void *data,
                                    mr_error *err);

#endif
