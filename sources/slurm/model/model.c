#include "sources/slurm/model/model.h"

#include "sources/slurm/import/hostlist.h"
#include "sources/slurm/model/readers.h"
#include "sources/slurm/model/what_if.h"

#include <stdlib.h>

static const struct {
    mr_slurm_output output;
    mr_model_file_reader *read;
} files[] = {
    {MR_OUTPUT_CONFIG, mr_read_model_settings},
    {MR_OUTPUT_PARTITIONS, mr_read_model_partitions},
    {MR_OUTPUT_NODES, mr_read_model_nodes},
    {MR_OUTPUT_QOS, mr_read_model_qos},
    {MR_OUTPUT_ASSOCIATIONS, mr_read_model_associations},
    {MR_OUTPUT_RESERVATIONS, mr_read_model_reservations},
    {MR_OUTPUT_PAST_RESERVATIONS, mr_read_model_past_reservations},
    {MR_OUTPUT_OUTAGES, mr_read_model_outages},
};

int mr_read_slurm_model(const mr_slurm_snapshot *snapshot, const mr_config *config,
                        mr_slurm_model *model, mr_error *err)
{
    model->cluster = mr_sched_cluster_defaults();
    mr_model_reader reader = {model, &model->cluster, mr_slurm_snapshot_cluster(snapshot),
                              .now = mr_slurm_snapshot_now(snapshot)};
    for (size_t i = 0; i < MR_COUNT(files); i++) {
        if (!mr_slurm_snapshot_has(snapshot, files[i].output))
            continue;
        mr_input *input = mr_slurm_snapshot_input(snapshot, files[i].output, err);
        int status = input ? files[i].read(&reader, input, err) : -1;
        mr_input_close(input);
        if (status < 0)
            return -1;
    }
    model->cluster.lacks_reservations = !mr_slurm_snapshot_has(snapshot, MR_OUTPUT_RESERVATIONS);
    if (mr_note_omission(model, model->cluster.lacks_reservations,
                         "any reservations (the snapshot has no reservations.txt)", err) < 0)
        return -1;
    model->is_what_if = config != NULL;
    return config ? mr_change_cluster(config, model, err) : 0;
}

void mr_slurm_model_clear(mr_slurm_model *model)
{
    mr_sched_cluster_clear(&model->cluster);
    mr_symbols_clear(&model->omissions);
    free(model->node_use);
    model->node_use = NULL;
    model->node_use_capacity = 0;
}

int mr_note_omission(mr_slurm_model *model, bool is_used, const char *what, mr_error *err)
{
    return is_used && mr_symbols_keep(&model->omissions, &what, err) == MR_NONE ? -1 : 0;
}

typedef struct {
    const mr_sched_cluster *cluster;
    mr_node_list *nodes;
    size_t unknown;
} host_collector;

static int collect_host(void *data, const char *host, mr_error *err)
{
    host_collector *to = data;
    uint32_t node = mr_sched_index(&to->cluster->node_names, host, strlen(host));
    to->unknown += node == MR_NONE;
    return node == MR_NONE ? 0 : mr_node_list_add(to->nodes, node, err);
}

int mr_read_node_list(const mr_sched_cluster *cluster, const char *hosts, mr_node_list *nodes,
                      size_t *unknown, mr_error *err)
{
    host_collector to = {cluster, nodes, 0};
    int status = *hosts ? mr_each_host(hosts, collect_host, &to, err) : 0;
    if (unknown)
        *unknown += to.unknown;
    return status;
}
