/* Reads the partitions that slurm.conf defines, and sums their resources. */
#pragma once

#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/import/nodes.h"

#define MR_PARTITION_KEY_COUNT 6

/* Start from a zeroed struct with `cluster` set, and free `nodes` afterwards. */
typedef struct {
    mr_cluster *cluster;
    const char *defaults[MR_PARTITION_KEY_COUNT];
    const char **nodes; /* Each partition's Nodes, which later lines may define. */
    size_t capacity;
} mr_partition_lines;

/* Adds a line whose first key is PartitionName. */
int mr_add_partition_line(mr_partition_lines *lines, const mr_pair *pairs, size_t count,
                          mr_error *err);

/* Sets each partition's TRES. `tracked` is AccountingStorageTRES, and `licenses` is Licenses. */
int mr_sum_partitions(const mr_partition_lines *lines, mr_inventory *inventory, const char *tracked,
                      const char *licenses, mr_error *err);
