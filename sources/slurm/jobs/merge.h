/* Completes the jobs of squeue with what sprio and the cluster's nodes add to them. */
#ifndef MR_SOURCES_SLURM_JOBS_MERGE_H
#define MR_SOURCES_SLURM_JOBS_MERGE_H

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/jobs/sprio.h"
#include "sources/slurm/jobs/squeue_json.h"

typedef struct {
    int64_t site;
    int64_t priority; /* Used only if it turns out to be fixed. */
    mr_sprio_kind kind;
    double size; /* The factor for job size; -1 if it is not known. */
} mr_sprio_value;

/* What sprio alone shows of each job. Start from a zeroed one. */
typedef struct {
    mr_symbols ids;
    mr_sprio_value *values; /* By symbol. */
    size_t capacity;
} mr_sprio_values;

int mr_read_sprio_values(mr_sprio_values *values, mr_input *input, mr_error *err);
/* Adds the sizes of a listing of normalised factors. */
int mr_read_sprio_sizes(mr_sprio_values *values, mr_input *input, mr_error *err);
void mr_sprio_values_clear(mr_sprio_values *values);

typedef struct {
    const mr_cluster *cluster;
    const mr_sprio_values *values;
    mr_time now; /* Of Slurm's last pass. */
    mr_job_sink sink;
    void *data;
} mr_slurm_queue;

/* Gives the sink each job that has not ended. `fields` is squeue's listing by fields, which errors
 * call `name`; if it is NULL, `name` is a file of `squeue --json`. Notes go to the cluster's log.
 */
int mr_read_slurm_queue(const char *name, const char *fields, const mr_slurm_queue *queue,
                        mr_error *err);

#endif
