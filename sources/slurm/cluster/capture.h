/* Saves a live cluster as a snapshot. */
#ifndef MR_SOURCES_SLURM_CLUSTER_CAPTURE_H
#define MR_SOURCES_SLURM_CLUSTER_CAPTURE_H

#include "conf/config.h"

/* `directory` must be new or empty. It is filled whole or not at all, and only with what can be
 * read back. Counts the jobs. `config` may be NULL. Notes go to `log`. */
int mr_capture(const char *directory, const mr_config *config, mr_log log, size_t *jobs,
               mr_error *err);

#endif
