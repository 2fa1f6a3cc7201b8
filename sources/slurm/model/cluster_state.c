#include "sources/slurm/model/cluster_state.h"

#include "sched/cluster/node_use.h"
#include "sources/slurm/accounting/snapshot_past.h"
#include "sources/slurm/model/fetch.h"
#include "sources/slurm/model/model.h"

static void count_nodes(const mr_slurm_model *model, mr_cluster_state *state)
{
    if (!model->node_use) {
        state->unknown[MR_NEED_MACHINE] =
            "the snapshot has no nodes.txt: take one with moonrank slurm capture";
    } else if (model->has_untracked_gpus) {
        state->unknown[MR_NEED_MACHINE] = "scontrol does not show which GPUs are in use: add "
                                          "gres/gpu to AccountingStorageTRES in slurm.conf";
    } else {
        state->unknown[MR_NEED_MACHINE] = NULL;
        mr_count_nodes(&model->cluster, model->node_use, state);
    }
}

static int read_machine(mr_slurm_snapshot *snapshot, mr_needs needs, const mr_run_options *limits,
                        mr_cluster_state *state, mr_error *err)
{
    if (limits && mr_has_need(needs, MR_NEED_MAINTENANCE) &&
        mr_fetch_reservations(snapshot, limits, err) < 0)
        return -1;
    mr_slurm_model model = {0};
    int result = mr_read_slurm_model(snapshot, NULL, &model, err);
    if (result == 0)
        result = mr_describe_partitions(&model.cluster, state, err);
    if (result == 0)
        count_nodes(&model, state);
    mr_slurm_model_clear(&model);
    return result;
}

mr_cluster_state *mr_read_slurm_cluster_state(mr_slurm_snapshot *snapshot, mr_needs needs,
                                              const mr_run_options *limits, mr_history_cache *cache,
                                              mr_error *err)
{
    bool needs_machine =
        mr_has_need(needs, MR_NEED_MACHINE) || mr_has_need(needs, MR_NEED_MAINTENANCE);
    mr_cluster_state *state = mr_cluster_state_new("it has not been read", err);
    if (state && (!needs_machine || read_machine(snapshot, needs, limits, state, err) == 0) &&
        (!mr_needs_past_jobs(needs) ||
         mr_read_snapshot_past(snapshot, needs, limits, cache, state, err) == 0))
        return state;
    mr_cluster_state_free(state);
    return NULL;
}
