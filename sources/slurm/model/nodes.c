/* Reads partitions and nodes for the scheduler model, from scontrol's output. */
#include "engine/multifactor/tres.h"
#include "formats/job_file/columns.h"
#include "sources/slurm/cluster/records.h"
#include "sources/slurm/model/readers.h"
#include "util/array.h"
#include "util/comma_list.h"

#define MEMORY_MAX ((int64_t)1 << 40) /* MiB in a node. */

/* ---- Partitions ----------------------------------------------------------------------------- */

enum {
    NAME,
    DEFAULT,
    QOS,
    DEFAULT_TIME,
    GRACE,
    MAX_NODES,
    LLN,
    SHARING,
    PREEMPT,
    STATE,
    BY_USER,
    MAX_CPUS,
    ALLOWED_QOS,
    DENIED_QOS
};

static const char *const partition_fields[] = {"PartitionName", "Default",       "QoS",
                                               "DefaultTime",   "GraceTime",     "MaxNodes",
                                               "LLN",           "OverSubscribe", "PreemptMode",
                                               "State",         "ExclusiveUser", "MaxCPUsPerNode",
                                               "AllowQos",      "DenyQos"};

static int read_max_nodes(const char *text, mr_sched_partition *partition, mr_error *err)
{
    mr_sched_limit limit = {"MaxNodes", MR_OWNER_PARTITION, partition->name,
                            "",         MR_SCOPE_JOB,       .resource = MR_LIMIT_NODES};
    if (mr_parse_integer_in(text, 0, UINT32_MAX, &limit.most, NULL) < 0)
        return 0;
    return mr_sched_set_limit(&partition->limits, &limit, err);
}

static int note_partition_omissions(mr_slurm_model *model, const char *const *texts, mr_error *err)
{
    bool caps_cpus = *texts[MAX_CPUS] && !mr_same_word(texts[MAX_CPUS], "UNLIMITED");
    bool shares_cpus = strstr(texts[SHARING], "FORCE") && strcmp(texts[SHARING], "FORCE:1") != 0;
    if (mr_note_omission(model, shares_cpus, "oversubscribed CPUs", err) < 0 ||
        mr_note_omission(model, mr_same_word(texts[BY_USER], "YES"), "ExclusiveUser", err) < 0)
        return -1;
    return mr_note_omission(model, caps_cpus, "MaxCPUsPerNode", err);
}

static int read_partition(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_model_reader *reader = data;
    const char *const *texts = record->texts;
    const mr_slurm_partition *known =
        mr_cluster_partition(reader->slurm, texts[NAME], strlen(texts[NAME]));
    mr_sched_partition *partition = mr_sched_add_partition(reader->cluster, texts[NAME], err);
    if (!partition)
        return -1;
    partition->qos = mr_same_word(texts[QOS], "N/A") ? "" : texts[QOS];
    partition->allowed_qos = mr_same_word(texts[ALLOWED_QOS], "ALL") ? "" : texts[ALLOWED_QOS];
    partition->denied_qos = texts[DENIED_QOS];
    partition->is_default = mr_same_word(texts[DEFAULT], "YES");
    partition->is_exclusive = known && known->alloc_unit == MR_ALLOC_NODE;
    partition->takes_least_loaded = reader->takes_least_loaded || mr_same_word(texts[LLN], "YES");
    if (mr_same_word(texts[STATE], "DOWN") || mr_same_word(texts[STATE], "INACTIVE"))
        partition->down_from = reader->now;
    mr_parse_duration(texts[DEFAULT_TIME], MR_BARE_MINUTES, &partition->default_time, NULL);
    if (mr_sched_keep(reader->cluster, &partition->qos, err) < 0 ||
        mr_sched_keep(reader->cluster, &partition->allowed_qos, err) < 0 ||
        mr_sched_keep(reader->cluster, &partition->denied_qos, err) < 0 ||
        read_max_nodes(texts[MAX_NODES], partition, err) < 0 ||
        mr_read_preempt_terms(reader, texts[PREEMPT], texts[GRACE], "", &partition->preemption,
                              err) < 0)
        return -1;
    return note_partition_omissions(reader->model, texts, err);
}

int mr_read_model_partitions(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    mr_slurm_reader records = {"scontrol -o show partition",
                               partition_fields,
                               MR_COUNT(partition_fields),
                               1,
                               read_partition,
                               .data = reader};
    return mr_read_slurm_pairs(input, &records, err);
}

/* ---- Nodes ---------------------------------------------------------------------------------- */

enum {
    NODE,
    CPUS,
    MEMORY,
    SOCKETS,
    CORES,
    EFFECTIVE_CPUS,
    SYSTEM_MEMORY,
    WEIGHT,
    FEATURES,
    GRES,
    NODE_STATE,
    PARTITIONS,
    USED_CPUS,
    ALL_TRES,
    USED_TRES
};

static const char *const node_fields[] = {
    "NodeName", "CPUTot",       "RealMemory", "Sockets",           "CoresPerSocket",
    "CPUEfctv", "MemSpecLimit", "Weight",     "AvailableFeatures", "Gres",
    "State",    "Partitions",   "CPUAlloc",   "CfgTRES",           "AllocTRES"};

static int add_gpus(mr_slurm_model *model, mr_sched_node *node, const char *type, int64_t count,
                    mr_error *err)
{
    uint32_t symbol = mr_symbols_keep(&model->cluster.strings, &type, err);
    if (symbol == MR_NONE)
        return -1;
    size_t slot = 0;
    while (slot < MR_GPU_TYPES_MAX && node->resources.gpus[slot] && node->gpu_types[slot] != symbol)
        slot++;
    if (slot == MR_GPU_TYPES_MAX)
        return mr_note_omission(model, true, "more than four types of GPU in a node", err);
    node->gpu_types[slot] = symbol;
    node->resources.gpus[slot] =
        (int32_t)MR_MIN(node->resources.gpus[slot] + MR_MIN(count, UINT16_MAX), UINT16_MAX);
    return 0;
}

/* Reads NAME[:TYPE][:COUNT]. */
static int read_resource(mr_slurm_model *model, char *text, mr_sched_node *node, mr_error *err)
{
    int64_t count = 1;
    char *last = strrchr(text, ':');
    if (last && mr_parse_count(last + 1, &count, NULL) == 0)
        *last = '\0';
    char *type = strchrnul(text, ':');
    if (*type)
        *type++ = '\0';
    if (strcmp(text, "gpu") != 0)
        return mr_note_omission(model, *text, "generic resources other than GPUs", err);
    return count > 0 ? add_gpus(model, node, type, count, err) : 0;
}

int mr_read_node_gres(mr_slurm_model *model, const char *gres, mr_sched_node *node, mr_error *err)
{
    memset(node->resources.gpus, 0, sizeof node->resources.gpus);
    memset(node->gpu_types, 0, sizeof node->gpu_types);
    while (*gres) {
        char text[256];
        size_t length = strcspn(gres, "(,");
        snprintf(text, sizeof text, "%.*s", (int)length, gres);
        if (read_resource(model, text, node, err) < 0)
            return -1;
        gres += length;
        if (*gres == '(') /* The sockets that it is near, which may have commas. */
            gres = strchrnul(gres, ')');
        gres += strspn(gres, "),");
    }
    return 0;
}

static int read_size(const mr_model_reader *reader, const mr_slurm_record *record,
                     mr_sched_node *node, mr_error *err)
{
    int64_t cpus = 1, sockets = 1, cores = 1, memory = 0, for_system = 0;
    if (mr_slurm_integer(record, CPUS, UINT16_MAX, &cpus, err) < 0 ||
        mr_slurm_integer(record, SOCKETS, UINT16_MAX, &sockets, err) < 0 ||
        mr_slurm_integer(record, CORES, UINT16_MAX, &cores, err) < 0 ||
        mr_slurm_integer(record, MEMORY, MEMORY_MAX, &memory, err) < 0 ||
        mr_slurm_integer(record, SYSTEM_MEMORY, MEMORY_MAX, &for_system, err) < 0)
        return -1;
    mr_alloc_unit unit = reader->slurm->alloc_unit;
    int64_t units = unit == MR_ALLOC_SOCKET ? sockets
                    : unit == MR_ALLOC_CORE ? sockets * cores
                                            : cpus;
    node->cpus_per_unit = (int32_t)MR_MAX(cpus / MR_MAX(units, 1), 1);
    if (mr_slurm_integer(record, EFFECTIVE_CPUS, UINT16_MAX, &cpus, err) < 0)
        return -1;
    node->resources.cpus = (int32_t)cpus;
    node->resources.memory = MR_MAX(memory - for_system, 0);
    return 0;
}

static int read_use(mr_slurm_model *model, const mr_slurm_record *record, uint32_t index,
                    mr_error *err)
{
    static const char gpus[] = "gres/gpu";
    if (MR_RESERVE(model->node_use, model->node_use_capacity, (size_t)index + 1, err) < 0)
        return -1;
    mr_node_use *use = &model->node_use[index];
    *use = mr_idle_node_use(&model->cluster.nodes[index]);
    model->has_untracked_gpus |=
        use->gpus && mr_tres_find(record->texts[ALL_TRES], gpus, strlen(gpus), -1) < 0;
    double used_gpus = mr_tres_find(record->texts[USED_TRES], gpus, strlen(gpus), 0);
    use->used_gpus = (int64_t)MR_MIN(used_gpus, (double)use->gpus);
    return mr_slurm_integer(record, USED_CPUS, UINT32_MAX, &use->used_cpus, err);
}

/* A node that is down now is taken to stay down. The snapshot's outages say since when. */
static int read_state(mr_model_reader *reader, const char *state, uint32_t index, mr_error *err)
{
    mr_sched_cluster *cluster = reader->cluster;
    cluster->nodes[index].is_removed = strstr(state, "FUTURE");
    if (strncmp(state, "DOWN", strlen("DOWN")) != 0 && !strstr(state, "DRAIN") &&
        !strstr(state, "FAIL"))
        return 0;
    reader->model->node_use[index].is_down = true;
    if (!cluster->reservation_count && !mr_sched_add_reservation(cluster, "down or drained", err))
        return -1;
    mr_sched_reservation *outage = &cluster->reservations[0];
    outage->is_outage = true;
    outage->start = reader->now;
    return mr_node_list_add(&outage->nodes, index, err);
}

static int read_node(void *data, const mr_slurm_record *record, mr_error *err)
{
    mr_model_reader *reader = data;
    mr_sched_cluster *cluster = reader->cluster;
    mr_sched_node *node = mr_sched_add_node(cluster, record->texts[NODE], err);
    if (!node)
        return -1;
    uint32_t index = (uint32_t)(node - cluster->nodes);
    node->features = record->texts[FEATURES];
    if (mr_sched_keep(cluster, &node->features, err) < 0 ||
        read_size(reader, record, node, err) < 0 ||
        mr_slurm_uint32(record, WEIGHT, &node->weight, err) < 0 ||
        mr_read_node_gres(reader->model, record->texts[GRES], node, err) < 0 ||
        read_use(reader->model, record, index, err) < 0)
        return -1;
    MR_FOR_EACH_ITEM (name, record->texts[PARTITIONS]) {
        uint32_t partition = mr_sched_index(&cluster->partition_names, name.start, name.length);
        if (partition != MR_NONE &&
            mr_node_list_add(&cluster->partitions[partition].nodes, index, err) < 0)
            return -1;
    }
    return read_state(reader, record->texts[NODE_STATE], index, err);
}

int mr_read_model_nodes(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    mr_slurm_reader records = {"scontrol -o show node",
                               node_fields,
                               MR_COUNT(node_fields),
                               SOCKETS,
                               read_node,
                               .data = reader,
                               .free_text = "Reason,Comment,Extra,InstanceId,InstanceType"};
    return mr_read_slurm_pairs(input, &records, err);
}
