/* Merges squeue's jobs with what only sprio and the cluster show: the site factor, any fixed
 * priority, and the CPUs that count for job size. */
#pragma once

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/jobs/priorities.h"
#include "sources/slurm/jobs/sprio.h"
#include "sources/slurm/jobs/squeue_json.h"

typedef struct {
    int64_t site;
    int64_t priority; /* Used only if the priority turns out to be fixed. */
    mr_sprio_kind kind;
    double size; /* The factor for job size; -1 if it is not known. */
} mr_sprio_value;

/* What only sprio shows of each job. Start from a zeroed struct. */
typedef struct {
    mr_symbols ids;
    mr_sprio_value *values; /* Indexed by symbol in `ids`. */
    size_t capacity;
    /* sprio's priorities. Reading the queue adds squeue's, for the jobs that lack one. */
    mr_slurm_priorities priorities;
} mr_sprio_values;

int mr_read_sprio_values(mr_sprio_values *values, mr_input *input, mr_error *err);
/* Adds the job sizes from sprio's output of normalized factors. */
int mr_read_sprio_sizes(mr_sprio_values *values, mr_input *input, mr_error *err);
void mr_sprio_values_clear(mr_sprio_values *values);

typedef struct {
    const mr_cluster *cluster;
    mr_sprio_values *values;
    mr_time now; /* The time of Slurm's last priority calculation. */
    mr_job_sink sink;
    void *data;
    mr_job_detail_sink detail_sink; /* Takes the place of `sink`, and leaves `values` unchanged. */
} mr_slurm_queue;

/* Passes each job that has not ended to the sink. `fields` is the output of `squeue --Format`,
 * which errors call `name`; if it is NULL, `name` is a file of `squeue --json`. Warnings go to the
 * cluster's log. */
int mr_read_slurm_queue(const char *name, const char *fields, const mr_slurm_queue *queue,
                        mr_error *err);
