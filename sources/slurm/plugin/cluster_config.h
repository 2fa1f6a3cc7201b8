/* The cluster as far as policies can see it: a copy that outlasts the controller's locks. */
#ifndef MR_SOURCES_SLURM_PLUGIN_CLUSTER_CONFIG_H
#define MR_SOURCES_SLURM_PLUGIN_CLUSTER_CONFIG_H

#include "util/intern.h"

#include <moonrank/rules.h>

typedef struct {
    mr_association rule;
    uint32_t id;
} mr_cluster_config_association;

/* A zeroed one is unknown. */
typedef struct {
    bool is_known;
    bool is_cut_short; /* Memory ran out. */
    uint64_t shape;    /* A hash of all but the usage. */
    mr_settings settings;
    mr_partition *partitions;
    size_t partition_count;
    size_t partition_capacity;
    mr_cluster_config_association *associations;
    size_t association_count;
    size_t association_capacity;
    mr_symbols texts;
} mr_cluster_config;

void mr_cluster_config_clear(mr_cluster_config *outline);

/* Starts it afresh. These three copy what they are given. */
void mr_cluster_config_begin(mr_cluster_config *outline, const mr_settings *settings);
void mr_cluster_config_add_partition(mr_cluster_config *outline, mr_partition partition);
void mr_cluster_config_add_association(mr_cluster_config *outline, uint32_t id,
                                       mr_association association);

/* Sets the settings, partitions and associations. */
int mr_cluster_config_apply(mr_cluster_config *outline, mr_rules *rules, mr_error *err);

#endif
