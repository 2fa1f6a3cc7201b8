/* The starts that Slurm's backfill scheduler has made, from which `job.bypassed` is counted. Slurm
 * keeps no record of the order of its queue, so a start counts against a ready job if it was in the
 * job's partition, came after the job's wait began, and had a lower priority than the job has now.
 */
#pragma once

#include "engine/site_factors/view.h"
#include "formats/io/input.h"

typedef struct {
    uint32_t partition; /* A symbol in the list's `partitions`. */
    uint32_t array_id;  /* 0 unless it is a task of an array. */
    mr_time start;
    uint32_t priority;
} mr_backfill_start;

/* A zeroed list is empty. */
typedef struct {
    mr_backfill_start *items;
    size_t count;
    size_t capacity;
    mr_symbols partitions;

    /* The index has every start once as if it were of no array, and each task once more. Level N of
     * `levels` has the priorities of `keys`, sorted within blocks of 2^N. */
    mr_backfill_start *keys;
    size_t key_count;
    uint32_t *levels;
} mr_backfills;

/* What Slurm says of a pending job, beyond its fields in the engine. */
typedef struct {
    uint32_t priority;
    uint32_t array_id; /* The starts of its own array's tasks do not count against a job. */
} mr_job_standing;

void mr_backfills_clear(mr_backfills *list);
/* Adds a start in the partition of that name. */
int mr_backfills_add(mr_backfills *list, const char *partition, mr_backfill_start start,
                     mr_error *err);
/* Adds the starts of `from` at `first` or later, and before `end`. */
int mr_backfills_copy(mr_backfills *list, const mr_backfills *from, mr_time first, mr_time end,
                      mr_error *err);
/* Adds the starts at `first` or later from the output of sacct, but for those that its column Flags
 * shows were not backfilled. `cluster_name` may be NULL. Returns 1 if the output has a job that is
 * still running, 0 if it has none, or -1. */
int mr_backfills_read(mr_backfills *list, mr_input *input, const char *cluster_name, mr_time first,
                      mr_error *err);

/* Prepares the list for counting. Call it after the last start has been added. O(n log n). */
int mr_backfills_index(mr_backfills *list, mr_error *err);
/* Counts the starts in `partition` after `since` that passed a job. O(log^2 n). */
int64_t mr_backfills_count(const mr_backfills *list, const char *partition, mr_time since,
                           mr_job_standing job);
/* Returns `job.bypassed` of the job in `slot`, which is 0 unless it is ready. */
int64_t mr_backfills_count_for_slot(const mr_backfills *list, const mr_jobs *jobs, uint32_t slot,
                                    mr_job_standing job);
