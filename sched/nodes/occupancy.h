/* What is free on each node, and which nodes could take a job. Neighbouring idle nodes of one kind
 * are handled together, so the cost depends on fragmentation rather than on the cluster's size. */
#pragma once

#include "sched/nodes/node_set.h"

/* The resources that a job asks for. Amounts are for the whole job. */
typedef struct {
    int64_t nodes;
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
    uint32_t gpu_type; /* 0 for any; MR_NONE for one that the cluster lacks. */
    bool may_spread;   /* As in mr_sched_job. */
    bool is_exclusive;
    bool takes_least_loaded;
    /* The least that each node must have free. For a job that may spread, memory is for one CPU. */
    int64_t cpus_each;
    int64_t memory_each;
    int64_t gpus_each;
} mr_demand;

/* Works out the demand's amounts for each node from its totals. */
void mr_divide_demand(mr_demand *demand);

/* `count` neighbouring nodes, each of which could give a job `cpus` CPUs. */
typedef struct {
    uint32_t first;
    uint32_t count;
    int64_t cpus;
    uint32_t weight;
} mr_node_offer;

/* Offers of adjacent nodes with one weight. */
typedef struct {
    mr_node_offer *first;
    mr_node_offer *end;
    uint32_t weight;
    int64_t nodes;
    int64_t cpus;
} mr_node_run;

typedef struct {
    const mr_sched_cluster *cluster;
    mr_node_set idle; /* Nodes with no job. */
    mr_node_set open; /* Nodes with a free CPU. */
    /* A job that takes all of a node's CPUs changes only the two sets, and not this. */
    mr_node_resources *free;
    /* If this is NULL, `free` is by node. Otherwise it holds only the nodes that jobs share, and
     * this is each one's index in it. */
    const uint32_t *index_of_node;
    int64_t free_cpus;
    int32_t most_cpus; /* Of any node. */
    /* With this, a job that has too few nodes to choose from is rejected without a scan. */
    bool counts_first;
    const mr_set_loops *loops;
    uint32_t *kind_end;    /* By node: one past the last neighbour that is just like it. */
    mr_node_offer *offers; /* The result of mr_gather_offers. */
    size_t offer_count;
    mr_node_run *runs; /* Scratch, for node choice. */
} mr_occupancy;

/* Fills in an occupancy with idle nodes. Its memory comes from the arena. */
int mr_occupancy_init(mr_occupancy *occupancy, const mr_sched_cluster *cluster, mr_arena *arena,
                      mr_error *err);

/* Returns what is free on a node that is idle or that jobs share. */
static inline const mr_node_resources *mr_free_on(const mr_occupancy *occupancy, uint32_t node)
{
    if (mr_nodes_has(occupancy->idle, node))
        return &occupancy->cluster->nodes[node].resources;
    return &occupancy->free[occupancy->index_of_node ? occupancy->index_of_node[node] : node];
}

static inline bool mr_takes_whole_nodes(const mr_occupancy *occupancy, const mr_node_share *share)
{
    return share->each.cpus == occupancy->cluster->nodes[share->first].resources.cpus;
}

void mr_occupy(mr_occupancy *occupancy, mr_allocation allocation);
void mr_vacate(mr_occupancy *occupancy, mr_allocation allocation);

/* Whether the job fits in what is free on the usable nodes. */
bool mr_fits_now(const mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable);
/* Whether it would fit if the usable nodes were idle. */
bool mr_fits_when_idle(const mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable);
/* Like mr_fits_when_idle, but only on the usable nodes that are also in `among`. */
bool mr_fits_when_idle_among(const mr_occupancy *occupancy, const mr_demand *demand,
                             mr_node_set usable, mr_node_set among);
/* Like mr_fits_now, but also lists every offer, in the order of the nodes. */
bool mr_gather_offers(mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable);
/* Returns the CPUs that an idle node could give the job, which is 0 if it does not qualify. */
int64_t mr_idle_offer(const mr_sched_node *node, const mr_demand *demand);
