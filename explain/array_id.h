/* Finds a job by the name that squeue prints for it. Slurm knows the records of an array by raw
 * ids, but prints them as 4711_3 or 4711_[4-9], and a component of a heterogeneous job as 4711+1.
 */
#pragma once

#include "engine/queue_snapshot.h"

/* Returns the slot of the job whose id is `name`, or of the record that holds the tasks named, or
 * MR_NONE. A component, or a task outside the array's own record, costs a scan of one column. */
uint32_t mr_find_job_or_task(const mr_jobs *jobs, const char *name);

/* The records of one array. A zeroed one has none. */
typedef struct {
    const uint32_t *symbols; /* By slot: the symbol of the job's array id. */
    uint32_t symbol;
} mr_job_array;

/* Finds the array that a name such as 4711 or 4711_ stands for. */
mr_job_array mr_find_array(const mr_jobs *jobs, const char *name);

static inline bool mr_array_has(const mr_job_array *array, uint32_t slot)
{
    return array->symbols && array->symbols[slot] == array->symbol;
}
