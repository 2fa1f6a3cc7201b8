/* Keeps each file that a configuration's policies read as it was when first read. Forecasts load
 * the policies again and again, and must get those that are in force, not what is on disk now. */
#pragma once

#include "sources/slurm/plugin/last_good_config.h"

#include <pthread.h>

typedef struct {
    mr_file_reader reader; /* Any thread may use it. */
    pthread_mutex_t lock;
    mr_config_copy copy;
} mr_pinned_files;

/* Returns NULL on failure. */
mr_pinned_files *mr_pinned_files_new(mr_error *err);
void mr_pinned_files_free(mr_pinned_files *files); /* Accepts NULL. */
