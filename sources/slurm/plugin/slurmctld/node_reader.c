#include "sources/slurm/plugin/slurmctld/node_reader.h"

#include <stdlib.h>

typedef struct {
    mr_cluster_state *state;
    mr_node_use *use; /* By the index of the node. A node that does not exist is down. */
    const part_record_t *partition;
    uint32_t symbol; /* Of that partition. */
} node_reader;

/* The list of CPUs has an item for each of the job's nodes. */
static int add_used_cpus(void *record, void *data)
{
    const job_record_t *job = record;
    const job_resources_t *held = job->job_resrcs;
    if (!IS_JOB_RUNNING(job) || !held || !held->node_bitmap || !held->cpus)
        return 0;
    int64_t last = MR_MIN(bit_fls(held->node_bitmap), node_record_count - 1);
    uint32_t host = 0;
    for (int64_t i = bit_ffs(held->node_bitmap); i >= 0 && i <= last && host < held->nhosts; i++) {
        if (bit_test(held->node_bitmap, i))
            ((node_reader *)data)->use[i].used_cpus += held->cpus[host++];
    }
    return 0;
}

static mr_node_use use_of(const node_record_t *node)
{
    if (!node || !node->name || IS_NODE_FUTURE(node))
        return (mr_node_use){.is_down = true};
    char *used = node->gres_list ? gres_get_node_used(node->gres_list) : NULL;
    mr_node_use use = {.cpus = node->cpus_efctv,
                       .gpus = mr_count_node_gpus(node->gres ? node->gres : node->config_ptr->gres),
                       .used_gpus = mr_count_node_gpus(used),
                       .is_down = IS_NODE_DOWN(node) || IS_NODE_DRAIN(node) || IS_NODE_FAIL(node)};
    xfree(used);
    return use;
}

static int add_maintenance(void *record, void *data)
{
    const slurmctld_resv_t *reservation = record;
    const node_reader *reader = data;
    if (!(reservation->flags & RESERVE_FLAG_MAINT) || !reservation->node_bitmap ||
        !bit_overlap_any(reservation->node_bitmap, reader->partition->node_bitmap))
        return 0;
    mr_maintenance span = {reader->symbol, reservation->start_time, reservation->end_time};
    return mr_cluster_state_add_maintenance(reader->state, span, NULL);
}

static int count_partition(void *record, void *data)
{
    node_reader *reader = data;
    const part_record_t *partition = reader->partition = record;
    if (!partition->node_bitmap)
        return 0;
    reader->symbol = mr_cluster_state_add_partition(reader->state, partition->name, NULL);
    if (reader->symbol == MR_NONE)
        return -1;
    int64_t last = MR_MIN(bit_fls(partition->node_bitmap), node_record_count - 1);
    for (int64_t i = 0; i <= last; i++) {
        if (bit_test(partition->node_bitmap, i))
            mr_count_node_in_partition(&reader->state->partitions[reader->symbol], &reader->use[i]);
    }
    return resv_list && list_for_each(resv_list, add_maintenance, reader) < 0 ? -1 : 0;
}

bool mr_slurmctld_read_nodes(mr_cluster_state *state)
{
    node_reader reader = {state, .use = calloc((size_t)node_record_count + 1, sizeof *reader.use)};
    if (!reader.use)
        return false;
    for (int i = 0; i < node_record_count; i++) {
        reader.use[i] = use_of(node_record_table_ptr[i]);
        mr_count_node_in_cluster(state, &reader.use[i]);
    }
    if (job_list)
        list_for_each(job_list, add_used_cpus, &reader);
    bool is_complete = !part_list || list_for_each(part_list, count_partition, &reader) >= 0;
    free(reader.use);
    return is_complete;
}
