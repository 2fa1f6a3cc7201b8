/* The priorities that Slurm itself schedules by, which moonrank shows beside its own. */
#pragma once

#include "util/intern.h"

/* Start from a zeroed struct. */
typedef struct {
    mr_symbols keys;
    uint32_t *values; /* Indexed by symbol in `keys`. */
    size_t capacity;
} mr_slurm_priorities;

/* Records a job's priority in `partition` or, for "", in any that has none of its own. Of several,
 * as for a job with a list of QOS, the highest is kept. */
int mr_slurm_priorities_add(mr_slurm_priorities *all, const char *id, const char *partition,
                            int64_t priority, mr_error *err);
/* Returns a job's priority in `partition`, or 0. `all` is an mr_slurm_priorities. */
uint32_t mr_slurm_priorities_find(const void *all, const char *id, const char *partition);
void mr_slurm_priorities_clear(mr_slurm_priorities *all);
