/* A cluster as the scheduler model sees it: nodes, partitions, limits, reservations and settings.
 * Simulations only read it, so threads may share one. What decides priorities, a partition's tier
 * and maximum time included, is in the engine's rules instead. */
#pragma once

#include "sched/cluster/limit.h"
#include "sched/cluster/parameters.h"
#include "util/intern.h"

#define MR_GPU_TYPES_MAX 4 /* In one node. */

typedef struct {
    int64_t memory; /* MiB. */
    int32_t cpus;
    int32_t gpus[MR_GPU_TYPES_MAX]; /* In the order of the node's `gpu_types`. */
} mr_node_resources;

typedef struct {
    const char *name;
    const char *features; /* With commas. */
    mr_node_resources resources;
    uint32_t gpu_types[MR_GPU_TYPES_MAX]; /* Symbols of the cluster's strings; 0 is untyped. */
    int32_t cpus_per_unit;                /* Jobs get multiples of this: a core or a socket. */
    uint32_t weight;
    bool is_removed; /* It keeps its index, so that one list of jobs fits several clusters. */
} mr_sched_node;

/* Indices of nodes. */
typedef struct {
    uint32_t *items;
    size_t count;
    size_t capacity;
} mr_node_list;

typedef enum {
    MR_PREEMPT_TYPE_NONE,
    MR_PREEMPT_TYPE_PARTITION,
    MR_PREEMPT_TYPE_QOS
} mr_preempt_type;
typedef enum { MR_PREEMPT_OFF, MR_PREEMPT_CANCEL, MR_PREEMPT_REQUEUE } mr_preempt_mode;

/* What happens to a job of a partition or QOS when it is preempted. */
typedef struct {
    mr_preempt_mode mode;
    mr_time grace_time;
    mr_time exempt_time;
} mr_preempt_terms;

typedef struct {
    const char *name;
    mr_node_list nodes;
    const char *qos;         /* The partition QOS, or "". */
    const char *allowed_qos; /* AllowQos and DenyQos, with commas. NULL or empty if not set. */
    const char *denied_qos;
    mr_sched_limits limits;
    mr_preempt_terms preemption;
    mr_time default_time; /* 0 if it has none. */
    bool is_default;
    bool is_exclusive;       /* Every job gets whole nodes. */
    bool takes_least_loaded; /* Slurm's LLN. */
    mr_time down_from;       /* When it stops starting jobs, or MR_NEVER. */
} mr_sched_partition;

typedef struct {
    const char *name;
    const char *preempts; /* Names of QOS, with commas. */
    mr_sched_limits limits;
    mr_preempt_terms preemption;
    bool overrides_partition_qos; /* The flag OverPartQOS. */
    bool overrides_max_time;      /* PartitionTimeLimit. */
    bool overrides_max_nodes;     /* PartitionMaxNodes. */
    bool gets_no_plan;            /* NoReserve. */
} mr_sched_qos;

typedef struct {
    const char *account;
    const char *user;        /* Empty for the account itself. */
    const char *parent;      /* The account above this association; empty for root. */
    const char *allowed_qos; /* With commas. NULL or empty if it is not known. */
    mr_sched_limits limits;
} mr_sched_association;

/* Nodes that are set aside for a time. A reservation that recurs is several with one name. */
typedef struct {
    const char *name; /* For an outage, its reason. */
    mr_time start;
    mr_time end; /* May be MR_NEVER. */
    mr_node_list nodes;
    bool is_outage; /* Nodes that are down or drained. The scheduler does not see it coming. */
    bool is_maintenance;
    bool is_flexible; /* FLEX: its jobs may also use other nodes and times. */
} mr_sched_reservation;

/* In each table of names, a symbol less one is the index in the array beside it. */
typedef struct {
    mr_symbols strings; /* Owns the strings that are not names. */
    mr_sched_parameters parameters;
    mr_preempt_type preempt_type;
    mr_time preempt_pause; /* After picking victims, a job picks no others for this long. */
    mr_time overrun;       /* How long past its limit a job may last: OverTimeLimit + KillWait. */
    bool requeues;         /* Slurm's JobRequeue. */
    bool tracks_memory;
    bool lacks_reservations; /* They are not known, which is not the same as having none. */
    bool enforces_limits;    /* Those of QOS and associations. */
    bool enforces_qos;       /* A job may have only a QOS that its association lists. */

    mr_symbols node_names;
    mr_sched_node *nodes; /* In Slurm's order, which node choice depends on. */
    size_t node_count;
    size_t node_capacity;

    mr_symbols partition_names;
    mr_sched_partition *partitions;
    size_t partition_count;
    size_t partition_capacity;

    mr_symbols qos_names;
    mr_sched_qos *qos;
    size_t qos_count;
    size_t qos_capacity;

    mr_symbols association_names;
    mr_sched_association *associations;
    size_t association_count;
    size_t association_capacity;

    mr_sched_reservation *reservations;
    size_t reservation_count;
    size_t reservation_capacity;
} mr_sched_cluster;

/* Returns a cluster with Slurm's default settings and nothing in it. */
mr_sched_cluster mr_sched_cluster_defaults(void);
void mr_sched_cluster_clear(mr_sched_cluster *cluster);
/* Points `*string` at a copy that the cluster owns. */
int mr_sched_keep(mr_sched_cluster *cluster, const char **string, mr_error *err);

/* Each of these returns the item of that name, which it adds with defaults if there is none, or
 * NULL on failure. The pointer is valid until another item of its kind is added. */
mr_sched_node *mr_sched_add_node(mr_sched_cluster *cluster, const char *name, mr_error *err);
mr_sched_partition *mr_sched_add_partition(mr_sched_cluster *cluster, const char *name,
                                           mr_error *err);
mr_sched_qos *mr_sched_add_qos(mr_sched_cluster *cluster, const char *name, mr_error *err);
mr_sched_association *mr_sched_add_association(mr_sched_cluster *cluster, const char *account,
                                               const char *user, const char *partition,
                                               mr_error *err);
/* Always adds a reservation, since names may repeat. */
mr_sched_reservation *mr_sched_add_reservation(mr_sched_cluster *cluster, const char *name,
                                               mr_error *err);
int mr_node_list_add(mr_node_list *list, uint32_t node, mr_error *err);

/* Returns the index for the `length` bytes at `name` in one of the tables of names, or MR_NONE. */
uint32_t mr_sched_index(const mr_symbols *names, const char *name, size_t length);
/* These return NULL if there is no such item. */
const mr_sched_qos *mr_sched_find_qos(const mr_sched_cluster *cluster, const char *name);
const mr_sched_association *mr_sched_find_association(const mr_sched_cluster *cluster,
                                                      const char *account, const char *user,
                                                      const char *partition);
const mr_sched_association *mr_sched_parent(const mr_sched_cluster *cluster,
                                            const mr_sched_association *association);

typedef struct {
    int64_t nodes;
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
} mr_sched_totals;

/* Adds `count` nodes' worth of `resources` to the totals. */
void mr_sched_add_up(mr_sched_totals *totals, const mr_node_resources *resources, int64_t count);
mr_sched_totals mr_sched_cluster_totals(const mr_sched_cluster *cluster);
