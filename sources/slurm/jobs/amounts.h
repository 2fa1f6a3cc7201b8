/* A job's CPUs, nodes, memory and GPUs, from the several places in which Slurm states them. */
#ifndef MR_SOURCES_SLURM_JOBS_AMOUNTS_H
#define MR_SOURCES_SLURM_JOBS_AMOUNTS_H

#include "util/buffer.h"

#include <moonrank/job.h>

/* The list comes first, and the rest is for what it leaves out. Texts may be NULL. */
typedef struct {
    const char *tres; /* As in "cpu=4,mem=8G,node=1". */
    int64_t cpus;
    int64_t nodes;
    int64_t tasks;
    int64_t memory_per_node; /* MiB. */
    int64_t memory_per_cpu;
    const char *tres_per_job;
    const char *tres_per_node;
    const char *tres_per_task;
} mr_slurm_request;

/* Sets those four, and job->tres to the other resources, which it writes to the empty `others`. */
int mr_read_slurm_amounts(mr_job *job, const mr_slurm_request *request, mr_buffer *others,
                          mr_error *err);

/* Of "gres:gpu:2", "gpu:a100" or "gres/gpu:h100:1,gres/gpu=2". */
int64_t mr_count_gpus(const char *list);

#endif
