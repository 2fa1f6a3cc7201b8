/* Saves the output of Slurm's commands as a snapshot directory, for `moonrank slurm capture`. */
#pragma once

#include "conf/config.h"

/* `dir` must be new or empty. It is filled atomically, and only if the output can be read
 * back. Sets `jobs` to the number of jobs. `config` may be NULL. Unless `history` is 0, the
 * snapshot also gets that much history, and all else that the scheduler model reads. Warnings go to
 * `log`. */
int mr_capture(const char *dir, const mr_config *config, mr_time history, mr_log log, size_t *jobs,
               mr_error *err);
