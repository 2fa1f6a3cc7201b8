#include "sources/slurm/model/cluster_state.h"

#include "sched/cluster/node_use.h"
#include "sources/slurm/model/fetch.h"
#include "sources/slurm/model/history.h"

static int fetch_needed(mr_slurm_snapshot *snapshot, mr_needs needs, mr_time since,
                        const mr_run_options *limits, mr_error *err)
{
    if (mr_has_need(needs, MR_NEED_MAINTENANCE) && mr_fetch_reservations(snapshot, limits, err) < 0)
        return -1;
    if (!needs.window || !mr_slurm_snapshot_cluster(snapshot)->has_dbd)
        return 0;
    mr_run_options patient = *limits;
    patient.timeout *= MR_HISTORY_PATIENCE;
    return mr_fetch_ended_jobs(snapshot, since, &patient, err);
}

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

/* A job whose last run was interrupted may yet be requeued, and would then count twice. */
int mr_add_finished_jobs(const mr_workload *workload, mr_time since, mr_finished_jobs *history,
                         mr_error *err)
{
    for (size_t i = 0; i < workload->count; i++) {
        const mr_job_record *record = &workload->records[i];
        mr_job job = workload->jobs[i].job;
        job.cpus = MR_MAX(job.cpus, job.placed_cpus);
        if (record->last_start != MR_UNSET && record->end >= MR_MAX(since, 0) &&
            !record->was_interrupted &&
            mr_finished_jobs_add(history, &job, record->last_start, record->end, err) < 0)
            return -1;
    }
    return 0;
}

static int read_history(const mr_slurm_snapshot *snapshot, const mr_slurm_model *model,
                        mr_time since, mr_cluster_state *state, mr_error *err)
{
    const mr_cluster *cluster = mr_slurm_snapshot_cluster(snapshot);
    if (!mr_slurm_snapshot_has(snapshot, MR_OUTPUT_HISTORY)) {
        state->unknown[MR_NEED_HISTORY] =
            cluster->has_dbd
                ? "the snapshot has no sacct.txt: take one with moonrank slurm capture --history"
                : "this cluster has no slurmdbd, so it keeps no history";
        return 0;
    }
    mr_time start = MR_UNSET;
    if (mr_slurm_snapshot_history_start(snapshot, &start, err) < 0)
        return -1;
    state->unknown[MR_NEED_HISTORY] = NULL;
    if (start != MR_UNSET)
        state->history_length = mr_slurm_snapshot_now(snapshot) - start;
    mr_history_options options = {model, .cluster_name = cluster->name};
    mr_slurm_history history = {0};
    mr_input *input = mr_slurm_snapshot_input(snapshot, MR_OUTPUT_HISTORY, err);
    int result = input ? mr_read_slurm_history(input, &options, &history, err) : -1;
    mr_input_close(input);
    if (result == 0)
        result = mr_add_finished_jobs(&history.workload, since, &state->history, err);
    mr_workload_clear(&history.workload);
    return result;
}

static int read_state(const mr_slurm_snapshot *snapshot, mr_needs needs, mr_time since,
                      mr_cluster_state *state, mr_error *err)
{
    mr_slurm_model model = {0};
    int result = mr_read_slurm_model(snapshot, NULL, &model, err);
    if (result == 0)
        result = mr_describe_partitions(&model.cluster, state, err);
    if (result == 0)
        count_nodes(&model, state);
    if (result == 0 && needs.window)
        result = read_history(snapshot, &model, since, state, err);
    mr_slurm_model_clear(&model);
    return result;
}

/* Completes a history that was read from `since` on with the cache's jobs, and then renews those.
 */
static int merge_with_cache(mr_finished_jobs *history, mr_history_cache *cache, mr_time first,
                            mr_time since, mr_time now, mr_error *err)
{
    mr_history_cache renewed = {.first = first, .end = MR_MAX(now - MR_DATABASE_LAG, since)};
    if (mr_finished_jobs_copy(history, &cache->jobs, first, since, err) < 0 ||
        mr_finished_jobs_copy(&renewed.jobs, history, first, renewed.end, err) < 0) {
        mr_finished_jobs_clear(&renewed.jobs);
        return -1;
    }
    mr_finished_jobs_clear(&cache->jobs);
    *cache = renewed;
    return 0;
}

mr_cluster_state *mr_read_slurm_cluster_state(mr_slurm_snapshot *snapshot, mr_needs needs,
                                              const mr_run_options *limits, mr_history_cache *cache,
                                              mr_error *err)
{
    mr_time now = mr_slurm_snapshot_now(snapshot), first = MR_MAX(now - needs.window, 0);
    bool uses_cache = limits && cache && needs.window;
    mr_time since = uses_cache && cache->first <= first && cache->end <= now
                        ? MR_MAX(cache->end, first)
                        : first;
    if (limits && fetch_needed(snapshot, needs, since, limits, err) < 0)
        return NULL;
    mr_cluster_state *state = mr_cluster_state_new(
        "Slurm keeps no record of the order of the queue at each start: use it in a replay", err);
    if (state && read_state(snapshot, needs, limits ? since : 0, state, err) == 0 &&
        (!uses_cache || merge_with_cache(&state->history, cache, first, since, now, err) == 0))
        return state;
    mr_cluster_state_free(state);
    return NULL;
}
