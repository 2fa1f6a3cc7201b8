/* Reads the values in slurm.conf as slurmctld reads them. */
#pragma once

#include "util/intern.h"

#include <moonrank/job.h>

/* Sets values[i] to a copy, owned by `texts`, of the last value of keys[i] among `pairs`. The
 * other values stay, so they can hold a DEFAULT line's. */
int mr_pick_values(const mr_pair *pairs, size_t pair_count, const char *const *keys,
                   size_t key_count, const char **values, mr_symbols *texts, mr_error *err);

/* Reads a whole number up to `max`, for which UNLIMITED and INFINITE stand. As in C, 010 is 8 and
 * 0x10 is 16; 2k is 2048. A NULL `text` leaves `out` alone. Errors begin with `key`. */
int mr_slurm_conf_integer(const char *key, const char *text, int64_t max, int64_t *out,
                          mr_error *err);

/* Slurm keeps its periods and limits in minutes, rounded up. */
static inline mr_time mr_whole_minutes(mr_time seconds)
{
    return seconds == MR_UNLIMITED ? seconds : (seconds + 59) / 60 * 60;
}
