/* Reads the nodes that slurm.conf defines, and sums the resources of a list of them. */
#pragma once

#include "sources/slurm/import/values.h"
#include "util/buffer.h"

/* The nodes of one NodeName line. */
typedef struct {
    int64_t cpus;   /* The CPUs that jobs may use. */
    int64_t memory; /* MiB. */
    const char *gres;
    const char *features;
    int64_t selected; /* How many of them the last mr_select_nodes found. */
} mr_conf_node_kind;

typedef struct {
    uint32_t kind;
    /* The last selection that included the node, so that none counts it twice. */
    uint32_t selection;
} mr_conf_node;

typedef struct {
    const char *nodes;
    const char *feature;
} mr_conf_node_set;

#define MR_NODE_KEY_COUNT 13

/* Start from a zeroed struct. */
typedef struct {
    mr_symbols texts;
    const char *defaults[MR_NODE_KEY_COUNT];
    mr_conf_node_kind *kinds;
    size_t kind_count;
    size_t kind_capacity;
    mr_symbols names;
    mr_conf_node *nodes; /* Indexed by symbol in `names`. */
    size_t node_capacity;
    mr_symbols set_names;
    mr_conf_node_set *sets; /* Indexed by symbol in `set_names`. */
    size_t set_capacity;
    int64_t cpus; /* The total over all nodes. */
    uint32_t selection;
    size_t visits;
} mr_inventory;

void mr_inventory_clear(mr_inventory *inventory);
/* These add a line whose first key is NodeName, and one whose first key is NodeSet. */
int mr_add_node_line(mr_inventory *inventory, const mr_pair *pairs, size_t count, mr_error *err);
int mr_add_node_set(mr_inventory *inventory, const mr_pair *pairs, size_t count, mr_error *err);

typedef struct {
    int64_t nodes;
    int64_t cpus;
    int64_t memory;
    size_t unknown; /* Names that no line defines. */
    const char *first_unknown;
} mr_node_selection;

/* Selects and sums the nodes in a partition's Nodes value: hosts, node sets or ALL. */
int mr_select_nodes(mr_inventory *inventory, const char *list, mr_node_selection *selection,
                    mr_error *err);
/* Returns how much the selected nodes have of a generic resource, such as gpu or gpu:a100. */
double mr_selected_gres(const mr_inventory *inventory, const char *name, size_t length);

/* Returns the count of `name` in a value of Gres or Licenses, such as "gpu:a100:4,bandwidth:2G". */
double mr_count_in_list(const char *list, const char *name, size_t length);
