/* Builds the scheduler model's cluster from a snapshot of Slurm. */
#pragma once

#include "conf/config.h"
#include "sched/cluster/node_use.h"
#include "sources/slurm/cluster/snapshot.h"

typedef struct {
    mr_sched_cluster cluster;
    bool is_what_if; /* A configuration is being applied, so an unknown resource is an error. */
    mr_symbols omissions;  /* What the site uses and the model lacks, as in "gang scheduling". */
    mr_node_use *node_use; /* Of the snapshot's own nodes, when it was taken. */
    size_t node_use_capacity;
    bool has_untracked_gpus; /* Slurm does not count their use, so `node_use` lacks it. */
} mr_slurm_model;

/* Fills in a zeroed model, with the changes to the cluster that `config` asks for, unless that is
 * NULL. The model needs clearing even after a failure. Nodes keep their indices under any
 * configuration. */
int mr_read_slurm_model(const mr_slurm_snapshot *snapshot, const mr_config *config,
                        mr_slurm_model *model, mr_error *err);
void mr_slurm_model_clear(mr_slurm_model *model);

/* Adds the cluster's nodes among those of a host list to `nodes`, and counts the others. */
int mr_read_node_list(const mr_sched_cluster *cluster, const char *hosts, mr_node_list *nodes,
                      size_t *unknown, mr_error *err);
