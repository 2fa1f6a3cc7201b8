/* Reads what a Slurm plugin says about itself from its ELF file. The file is not loaded, since that
 * would run its code, and would fail outside slurmctld for want of the controller's symbols. */
#pragma once

#include "util/error.h"

/* The values of the three symbols that every plugin exports. */
typedef struct {
    char name[128];
    char type[128];
    uint32_t version; /* Of the Slurm that it was built for, with a byte for each number. */
} mr_plugin_identity;

int mr_read_plugin_identity(const char *path, mr_plugin_identity *identity, mr_error *err);
