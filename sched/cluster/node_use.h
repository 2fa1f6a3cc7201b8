/* Describes a cluster's nodes and maintenance to the policies that ask for them. A snapshot of
 * Slurm and a simulation both go through here, so that their policies see the same. */
#pragma once

#include "engine/site_factors/cluster_state.h"
#include "sched/job.h"

/* Gives `state` the cluster's partitions, and the maintenance in place of any that it had. */
int mr_describe_partitions(const mr_sched_cluster *cluster, mr_cluster_state *state, mr_error *err);
/* Returns the node as it is when it is up and idle. */
mr_node_use mr_idle_node_use(const mr_sched_node *node);
/* Adds what a job holds to `use`, which is by node. */
void mr_add_allocation_to_use(mr_allocation allocation, mr_node_use *use);
/* Counts the nodes, given the use of each, in a state that has the cluster's partitions. */
void mr_count_nodes(const mr_sched_cluster *cluster, const mr_node_use *use,
                    mr_cluster_state *state);
