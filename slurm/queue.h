/* Completes the jobs of `squeue --json` with what sprio and the cluster's nodes add to them. */
#ifndef MR_SLURM_QUEUE_H
#define MR_SLURM_QUEUE_H

#include "slurm/cluster.h"
#include "slurm/sprio.h"
#include "slurm/squeue_json.h"

typedef struct {
    int64_t site;
    int64_t priority; /* Used only if it turns out to be fixed. */
    mr_sprio_kind kind;
} mr_sprio_mark;

/* What sprio alone shows of each job. Start from a zeroed one. */
typedef struct {
    mr_symbols ids;
    mr_sprio_mark *marks; /* By symbol. */
    size_t capacity;
} mr_sprio_marks;

int mr_read_sprio_marks(mr_sprio_marks *marks, mr_input *input, mr_error *err);
void mr_sprio_marks_clear(mr_sprio_marks *marks);

typedef struct {
    const mr_cluster *cluster;
    const mr_sprio_marks *marks;
    mr_time now; /* Of Slurm's last pass. */
    mr_job_sink sink;
    void *data;
} mr_slurm_queue;

/* Gives the sink each job of the file at `path` that has not ended. Notes go to the cluster's log.
 */
int mr_read_slurm_queue(const char *path, const mr_slurm_queue *queue, mr_error *err);

#endif
