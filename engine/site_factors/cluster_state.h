/* What a host knows of its cluster beyond the queue: idle resources, maintenance and finished jobs.
 * The host hands one to its rules, and only if a site factor needs it (needs.h). An engine rejects
 * rules with a need that their cluster state does not meet. */
/* Part of the engine's internal interface: other modules may include it. */
#pragma once

#include "engine/site_factors/finished_jobs.h"
#include "engine/site_factors/needs.h"
#include "engine/site_factors/view.h"

#include <moonrank/rules.h>

typedef struct {
    int64_t cpus;
    int64_t gpus;
    int64_t used_cpus;
    int64_t used_gpus;
    bool is_down; /* Or drained: it takes no new job. */
} mr_node_use;

typedef struct {
    int64_t idle_nodes;
    int64_t idle_cpus;
    int64_t idle_gpus;
    mr_time next_maintenance; /* Its start, or MR_NEVER. It is set by mr_cluster_state_refresh. */
} mr_partition_use;

typedef struct {
    uint32_t partition;
    mr_time start;
    mr_time end;
} mr_maintenance;

typedef struct mr_cluster_state {
    /* For each need that the host cannot meet, why not and what to do; otherwise NULL. */
    const char *unknown[MR_NEED_COUNT];
    mr_time history_length; /* How far back `history` is complete. */

    int64_t gpus;
    int64_t used_gpus;
    mr_symbols partition_names;
    mr_partition_use *partitions; /* By symbol. */
    size_t partition_capacity;
    mr_maintenance *maintenance;
    size_t maintenance_count;
    size_t maintenance_capacity;
    mr_finished_jobs history;

    /* A simulation sets this. It counts every node, whenever jobs are to be scored. */
    void (*count_nodes)(void *host, struct mr_cluster_state *state);
    mr_bypass_counter *times_bypassed;
    void *host;
    void (*free_host)(void *host); /* NULL unless the state owns its host. */

    size_t shares; /* Owners beyond the first. They must all be on one thread at a time. */
} mr_cluster_state;

/* Returns an empty state that meets no need but the GPU type, which jobs carry themselves. `reason`
 * is a constant that says why not, or NULL for a host that meets them all. On failure: NULL. */
mr_cluster_state *mr_cluster_state_new(const char *reason, mr_error *err);
/* Returns `state`, which must now be freed once more. */
mr_cluster_state *mr_cluster_state_share(mr_cluster_state *state);
void mr_cluster_state_free(mr_cluster_state *state); /* Accepts NULL. */

/* Returns the partition's symbol, which is its index in `partitions`. On failure: MR_NONE. */
uint32_t mr_cluster_state_add_partition(mr_cluster_state *state, const char *name, mr_error *err);
int mr_cluster_state_add_maintenance(mr_cluster_state *state, mr_maintenance span, mr_error *err);
/* To count the nodes, forget them all, and then count each one once in the cluster and once in each
 * of its partitions. */
void mr_cluster_state_forget_nodes(mr_cluster_state *state);
void mr_count_node_in_cluster(mr_cluster_state *state, const mr_node_use *node);
void mr_count_node_in_partition(mr_partition_use *partition, const mr_node_use *node);

/* Brings the parts that `needs` asks for to the time `now`. */
void mr_cluster_state_refresh(mr_cluster_state *state, mr_needs needs, mr_time now);

/* Returns all that the rules' site factors need, with the longest of their windows. */
mr_needs mr_rules_needs(const mr_rules *rules);
/* Fails, naming the factor and the input, unless `state` meets every need. Without a state, an
 * engine knows only its jobs, and counts the bypasses by the jobs that it starts itself. */
int mr_rules_check_needs(const mr_rules *rules, const mr_cluster_state *state, mr_error *err);
/* Replaces the rules' cluster state, if the new one meets their needs. The rules may be those of an
 * engine. Takes ownership of `state`, even on failure. */
int mr_rules_set_cluster_state(const mr_rules *rules, mr_cluster_state *state, mr_error *err);
/* Returns the rules' cluster state, or NULL. */
mr_cluster_state *mr_rules_cluster_state(const mr_rules *rules);
