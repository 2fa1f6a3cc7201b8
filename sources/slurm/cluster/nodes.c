/* Reads partitions and nodes from scontrol's output. */
#include "sources/slurm/cluster/cluster.h"

#include "engine/multifactor/tres.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "sources/slurm/cluster/records.h"
#include "sources/slurm/import/hostlist.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_MEMORY ((int64_t)1 << 40) /* MiB in a node. */

/* ---- Partitions --------------------------------------------------------------------------- */

enum {
    NAME,
    MAX_TIME,
    JOB_FACTOR,
    TIER,
    TOTAL_NODES,
    TRES,
    BILLING,
    SHARING,
    SELECT,
    EXCLUSIVE,
    TOTAL_CPUS,
    NODE_LIST
};

static const char *const partition_fields[] = {
    "PartitionName",        "MaxTime",   "PriorityJobFactor",  "PriorityTier",
    "TotalNodes",           "TRES",      "TRESBillingWeights", "OverSubscribe",
    "SelectTypeParameters", "Exclusive", "TotalCPUs",          "Nodes",
};

/* From 26.05 Exclusive, rather than OverSubscribe, says that a partition allocates whole nodes. */
static bool gives_whole_nodes(const mr_slurm_record *record)
{
    const char *exclusive = record->texts[EXCLUSIVE];
    return mr_same_word(record->texts[SHARING], "EXCLUSIVE") || mr_same_word(exclusive, "NODE") ||
           mr_same_word(exclusive, "TOPO");
}

static mr_alloc_unit alloc_unit_of(const mr_cluster *cluster, const mr_slurm_record *record)
{
    if (cluster->alloc_unit == MR_ALLOC_NODE || gives_whole_nodes(record))
        return MR_ALLOC_NODE;
    mr_alloc_unit own = mr_alloc_unit_named(record->texts[SELECT]);
    return own == MR_ALLOC_CPU ? cluster->alloc_unit : own;
}

static int check_resources(const mr_partition *rule, mr_error *err)
{
    if (mr_tres_check(rule->tres, err) < 0)
        return mr_fail_at(err, "TRES");
    if (mr_tres_check_weights(rule->billing_weights, err) < 0)
        return mr_fail_at(err, "TRESBillingWeights");
    return 0;
}

int mr_cluster_add_partition(mr_cluster *cluster, mr_slurm_partition *partition, mr_error *err)
{
    mr_partition *rule = &partition->rule;
    if (!*rule->name || mr_cluster_partition(cluster, rule->name, strlen(rule->name)))
        return mr_fail(err, MR_EINVAL, "PartitionName is '%s': expected a name of its own",
                       mr_excerpt(rule->name).text);
    if (check_resources(rule, err) < 0 || mr_cluster_keep(cluster, &rule->tres, err) < 0 ||
        mr_cluster_keep(cluster, &rule->billing_weights, err) < 0 ||
        MR_RESERVE(cluster->partitions, cluster->partition_capacity, cluster->partition_count + 1,
                   err) < 0 ||
        mr_symbols_keep(&cluster->partition_names, &rule->name, err) == MR_NONE)
        return -1;
    cluster->partitions[cluster->partition_count++] = *partition;
    return 0;
}

static int add_partition(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_cluster *cluster = data;
    mr_slurm_partition partition = {mr_partition_defaults(),
                                    .alloc_unit = alloc_unit_of(cluster, record),
                                    .node_list = record->texts[NODE_LIST]};
    mr_partition *rule = &partition.rule;
    rule->name = record->texts[NAME];
    rule->tres = record->texts[TRES];
    rule->billing_weights = record->texts[BILLING];
    if (mr_parse_duration(record->texts[MAX_TIME], MR_BARE_MINUTES, &rule->max_time, err) < 0)
        return mr_fail_at(err, "MaxTime");
    if (mr_slurm_uint32(record, JOB_FACTOR, &rule->job_factor, err) < 0 ||
        mr_slurm_uint32(record, TIER, &rule->tier, err) < 0 ||
        mr_slurm_integer(record, TOTAL_NODES, UINT32_MAX, &partition.total_nodes, err) < 0 ||
        mr_slurm_integer(record, TOTAL_CPUS, UINT32_MAX, &partition.total_cpus, err) < 0 ||
        mr_cluster_keep(cluster, &partition.node_list, err) < 0)
        return -1;
    return mr_cluster_add_partition(cluster, &partition, err);
}

int mr_read_slurm_partitions(mr_cluster *cluster, mr_input *input, mr_error *err)
{
    mr_slurm_reader reader = {
        .command = "scontrol -o show partition",
        .names = partition_fields,
        .count = MR_COUNT(partition_fields),
        .required = TRES,
        .sink = add_partition,
        .data = cluster,
    };
    return mr_read_slurm_pairs(input, &reader, err);
}

/* ---- Nodes -------------------------------------------------------------------------------- */

enum { NODE, CPUS, MEMORY, SOCKETS, CORES, RESOURCES, EFFECTIVE_CPUS, PARTITIONS };

static const char *const node_fields[] = {
    "NodeName",       "CPUTot",  "RealMemory", "Sockets",
    "CoresPerSocket", "CfgTRES", "CPUEfctv",   "Partitions",
};

typedef struct {
    mr_cluster *cluster;
    int64_t nodes;
    mr_symbols names;
} node_totals;

static int read_shape(const mr_slurm_record *record, mr_node_shape *shape, mr_error *err)
{
    int64_t all_cpus = 1;
    int64_t sockets = 1;
    int64_t cores = 1;
    if (mr_slurm_integer(record, CPUS, UINT16_MAX, &all_cpus, err) < 0 ||
        mr_slurm_integer(record, SOCKETS, UINT16_MAX, &sockets, err) < 0 ||
        mr_slurm_integer(record, CORES, UINT16_MAX, &cores, err) < 0)
        return -1;
    const char *resources = record->texts[RESOURCES];
    if (mr_tres_check(resources, err) < 0)
        return mr_fail_at(err, "CfgTRES");
    double gpus = mr_tres_find(resources, "gres/gpu", strlen("gres/gpu"), 0);
    /* ThreadsPerCore would mislead: a site may count only cores as CPUs. */
    *shape = (mr_node_shape){
        .cpus = all_cpus,
        .cpus_per_core = MR_MAX(all_cpus / MR_MAX(sockets * cores, 1), 1),
        .cpus_per_socket = MR_MAX(all_cpus / MR_MAX(sockets, 1), 1),
        .gpus = (int64_t)MR_MIN(gpus, UINT16_MAX),
    };
    if (mr_slurm_integer(record, EFFECTIVE_CPUS, UINT16_MAX, &shape->cpus, err) < 0)
        return -1;
    return mr_slurm_integer(record, MEMORY, MAX_MEMORY, &shape->memory, err);
}

static int add_node(mr_slurm_partition *partition, const mr_node_shape *shape, mr_error *err)
{
    size_t i = 0;
    while (i < partition->shape_count &&
           memcmp(&partition->shapes[i], shape, offsetof(mr_node_shape, count)) != 0)
        i++;
    if (i == partition->shape_count) {
        if (MR_RESIZE(partition->shapes, i + 1, err) < 0)
            return -1;
        partition->shapes[partition->shape_count++] = *shape;
    }
    partition->shapes[i].count++;
    return 0;
}

static int read_node(void *data, const mr_slurm_record *record, mr_error *err)
{
    node_totals *totals = data;
    mr_node_shape shape;
    if (read_shape(record, &shape, err) < 0)
        return -1;
    if (mr_symbols_add(&totals->cluster->overlaps, record->texts[PARTITIONS]) == MR_NONE ||
        mr_symbols_add(&totals->names, record->texts[NODE]) == MR_NONE)
        return mr_fail_memory(err);
    totals->nodes++;
    totals->cluster->settings.cluster_cpus += shape.cpus;
    MR_FOR_EACH_ITEM (name, record->texts[PARTITIONS]) {
        mr_slurm_partition *partition =
            mr_cluster_partition(totals->cluster, name.start, name.length);
        if (partition && add_node(partition, &shape, err) < 0)
            return -1;
    }
    return 0;
}

static int add_name(void *names, const char *name, mr_error *err)
{
    return mr_symbols_add(names, name) == MR_NONE ? mr_fail_memory(err) : 0;
}

/* Slurm 22.05 hides cloud nodes that are powered down, but counts them for job size. Their CPUs are
 * what a partition's total leaves over. A node that is in several partitions counts once. */
static int count_hidden_nodes(node_totals *totals, const mr_slurm_partition *partition,
                              mr_error *err)
{
    int64_t hidden = partition->total_nodes, cpus = partition->total_cpus;
    for (size_t i = 0; i < partition->shape_count; i++) {
        hidden -= partition->shapes[i].count;
        cpus -= partition->shapes[i].count * partition->shapes[i].cpus;
    }
    size_t before = totals->names.count;
    if (hidden <= 0 || cpus <= 0 || !*mr_or_empty(partition->node_list))
        return 0;
    if (mr_each_host(partition->node_list, add_name, &totals->names, err) < 0)
        return mr_fail_at(err, "partition '%s': Nodes", mr_excerpt(partition->rule.name).text);
    int64_t added = MR_MIN((int64_t)(totals->names.count - before), hidden);
    totals->nodes += added;
    totals->cluster->settings.cluster_cpus += cpus * added / hidden;
    return 0;
}

/* Checks a partition's node count, and sums its TRES, which older releases do not print. */
static int sum_up(mr_cluster *cluster, mr_slurm_partition *partition, const char *source,
                  mr_error *err)
{
    int64_t nodes = 0;
    double cpus = 0;
    double memory = 0;
    double gpus = 0;
    for (size_t i = 0; i < partition->shape_count; i++) {
        const mr_node_shape *shape = &partition->shapes[i];
        nodes += shape->count;
        cpus += (double)shape->count * (double)shape->cpus;
        memory += (double)shape->count * (double)shape->memory;
        gpus += (double)shape->count * (double)shape->gpus;
    }
    if (nodes < partition->total_nodes)
        MR_CLUSTER_WARN(cluster,
                        "%s lists %" PRId64 " of the %" PRId64
                        " nodes of partition '%s', so job sizes may differ from Slurm's",
                        source, nodes, partition->total_nodes,
                        mr_excerpt(partition->rule.name).text);
    if (*partition->rule.tres)
        return 0;
    char held[160];
    snprintf(held, sizeof held, "cpu=%.0f,mem=%.0f,node=%" PRId64 ",gres/gpu=%.0f", cpus, memory,
             nodes, gpus);
    const char *kept = held;
    if (mr_cluster_keep(cluster, &kept, err) < 0)
        return -1;
    partition->rule.tres = kept;
    return 0;
}

int mr_read_slurm_nodes(mr_cluster *cluster, mr_input *input, mr_error *err)
{
    node_totals totals = {.cluster = cluster};
    mr_slurm_reader reader = {
        .command = "scontrol -o show node",
        .names = node_fields,
        .count = MR_COUNT(node_fields),
        .required = EFFECTIVE_CPUS,
        .sink = read_node,
        .data = &totals,
        .free_text = "Reason,Comment,Extra,InstanceId,InstanceType",
    };
    int status = mr_read_slurm_pairs(input, &reader, err);
    for (size_t i = 0; i < cluster->partition_count && status == 0; i++)
        status = count_hidden_nodes(&totals, &cluster->partitions[i], err);
    mr_symbols_clear(&totals.names);
    if (status < 0)
        return -1;
    cluster->settings.cluster_nodes = MR_MAX(cluster->settings.cluster_nodes, totals.nodes);
    for (size_t i = 0; i < cluster->partition_count; i++) {
        if (sum_up(cluster, &cluster->partitions[i], mr_input_name(input), err) < 0)
            return -1;
    }
    return 0;
}
