/* Converts slurm.conf to a moonrank configuration, for `moonrank slurm import`
 * (docs/reference/commands.md). */
#pragma once

#include "sources/slurm/cluster/cluster.h"
#include "util/buffer.h"

/* Fills the settings and partitions of a new `cluster` as slurmctld would. Included files are
 * looked for in `dir`. The cluster's log gets a note on each thing that is left out. */
int mr_import_slurm_conf(mr_cluster *cluster, mr_input *input, const char *dir, mr_error *err);

/* Writes the settings and partitions as YAML. */
void mr_put_cluster_yaml(mr_buffer *out, const mr_cluster *cluster);
