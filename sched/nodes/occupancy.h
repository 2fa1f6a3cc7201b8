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
} mr_node_offer;

typedef struct {
    const mr_sched_cluster *cluster;
    mr_node_set idle; /* Nodes with no job. */
    mr_node_set open; /* Nodes with a free CPU. */
    /* By node. A job that takes all of a node's CPUs changes only the two sets. */
    mr_node_resources *free;
    int64_t free_cpus;
    uint32_t *kind_end;    /* By node: one past the last neighbour that is just like it. */
    mr_node_offer *offers; /* The result of mr_gather_offers. */
    size_t offer_count;
} mr_occupancy;

/* Fills in a zeroed occupancy with idle nodes. It needs clearing even after a failure. */
int mr_occupancy_init(mr_occupancy *occupancy, const mr_sched_cluster *cluster, mr_error *err);
void mr_occupancy_clear(mr_occupancy *occupancy);

void mr_occupy(mr_occupancy *occupancy, mr_allocation allocation);
void mr_vacate(mr_occupancy *occupancy, mr_allocation allocation);

/* Whether the job fits in what is free on the usable nodes. */
bool mr_fits_now(const mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable);
/* Whether it would fit if the usable nodes were idle. */
bool mr_fits_when_idle(const mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable);
/* Like mr_fits_now, but also lists every offer, in the order of the nodes. */
bool mr_gather_offers(mr_occupancy *occupancy, const mr_demand *demand, mr_node_set usable);
/* Returns the CPUs that an idle node could give the job, which is 0 if it does not qualify. */
int64_t mr_idle_offer(const mr_sched_node *node, const mr_demand *demand);
