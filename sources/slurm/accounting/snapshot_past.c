#include "sources/slurm/accounting/snapshot_past.h"

#include "util/array.h"

#include <stdlib.h>

/* The host of the cluster state, which counts bypasses. */
typedef struct {
    mr_past_query query;
    mr_past_jobs past;
    mr_backfills running;       /* The starts of the running jobs, as the queue shows them. */
    mr_symbols ids;             /* Of the pending jobs. */
    mr_job_standing *standings; /* By symbol. */
    size_t capacity;
} snapshot_past;

static void free_host(void *host)
{
    snapshot_past *self = host;
    mr_past_jobs_clear(&self->past);
    mr_backfills_clear(&self->running);
    mr_symbols_clear(&self->ids);
    free(self->standings);
    free(self);
}

static int64_t times_bypassed(const void *host, const mr_jobs *jobs, uint32_t slot)
{
    const snapshot_past *self = host;
    uint32_t symbol = mr_symbols_find(&self->ids, mr_jobs_text(jobs, MR_TEXT_ID, slot));
    if (symbol == MR_NONE)
        return 0;
    return mr_backfills_count_for_slot(&self->past.backfills, jobs, slot, self->standings[symbol]);
}

static void note_oldest(mr_past_query *query, const mr_job *job)
{
    if (job->state == MR_RUNNING && job->start > 0)
        query->oldest_run = MR_MIN(query->oldest_run, job->start);
    else if (job->state == MR_READY)
        query->oldest_wait =
            MR_MIN(query->oldest_wait, job->eligible == MR_UNSET ? job->submit : job->eligible);
}

static int add_job(void *data, const mr_slurm_job *slurm, const mr_job *job, mr_error *err)
{
    snapshot_past *self = data;
    note_oldest(&self->query, job);
    if (!mr_has_need(self->query.needs, MR_NEED_BYPASSED))
        return 0;
    if (slurm->priority == MR_UNSET)
        return mr_fail(err, MR_EINVAL, "job.bypassed needs Slurm's priority, which job %s lacks",
                       job->id);
    mr_job_standing standing = {(uint32_t)slurm->priority, (uint32_t)slurm->array_job_id};
    if (job->state == MR_RUNNING)
        return mr_backfills_add(
            &self->running, job->partitions,
            (mr_backfill_start){0, standing.array_id, job->start, standing.priority}, err);
    const char *id = job->id;
    uint32_t symbol = mr_symbols_keep(&self->ids, &id, err);
    if (symbol == MR_NONE ||
        MR_RESERVE(self->standings, self->capacity, (size_t)symbol + 1, err) < 0)
        return -1;
    self->standings[symbol] = standing;
    return 0;
}

/* A file that lists only ended jobs is completed from the queue, which does not say which of the
 * running jobs were backfilled. */
static int read_saved_backfills(const mr_slurm_snapshot *snapshot, snapshot_past *self,
                                mr_error *err)
{
    mr_backfills *backfills = &self->past.backfills;
    mr_input *input = mr_slurm_snapshot_input(snapshot, MR_OUTPUT_HISTORY, err);
    int has_running =
        input ? mr_backfills_read(backfills, input, self->query.cluster_name, 0, err) : -1;
    mr_input_close(input);
    if (has_running < 0 ||
        (!has_running && mr_backfills_copy(backfills, &self->running, 0, MR_NEVER, err) < 0))
        return -1;
    return mr_backfills_index(backfills, err);
}

static int read_saved_finished_jobs(const mr_slurm_snapshot *snapshot, snapshot_past *self,
                                    mr_error *err)
{
    mr_input *input = mr_slurm_snapshot_input(snapshot, MR_OUTPUT_HISTORY, err);
    int result =
        input ? mr_read_finished_jobs(&self->past.finished, input, self->query.cluster_name, 0, err)
              : -1;
    mr_input_close(input);
    return result;
}

static int read_saved(const mr_slurm_snapshot *snapshot, snapshot_past *self,
                      mr_cluster_state *state, mr_error *err)
{
    mr_time start = MR_UNSET;
    if (mr_slurm_snapshot_history_start(snapshot, &start, err) < 0)
        return -1;
    if (start != MR_UNSET)
        state->history_length = self->query.now - start;
    if (start > self->query.oldest_wait)
        state->unknown[MR_NEED_BYPASSED] = "a job has waited since before the snapshot's history "
                                           "begins: capture it with a longer --history";
    if (mr_has_need(self->query.needs, MR_NEED_HISTORY) &&
        read_saved_finished_jobs(snapshot, self, err) < 0)
        return -1;
    return mr_has_need(self->query.needs, MR_NEED_BYPASSED)
               ? read_saved_backfills(snapshot, self, err)
               : 0;
}

static const char *why_unknown(const mr_slurm_snapshot *snapshot, bool is_live)
{
    if (!is_live && mr_slurm_snapshot_has(snapshot, MR_OUTPUT_HISTORY))
        return NULL;
    if (!mr_slurm_snapshot_cluster(snapshot)->has_dbd)
        return "this cluster has no slurmdbd, so it keeps no history";
    return is_live
               ? NULL
               : "the snapshot has no sacct.txt: take one with moonrank slurm capture --history";
}

int mr_read_snapshot_past(const mr_slurm_snapshot *snapshot, mr_needs needs,
                          const mr_run_options *limits, mr_past_jobs *cache,
                          mr_cluster_state *state, mr_error *err)
{
    const char *obstacle = why_unknown(snapshot, limits != NULL);
    state->unknown[MR_NEED_HISTORY] = state->unknown[MR_NEED_BYPASSED] = obstacle;
    if (obstacle)
        return 0;
    snapshot_past *self = calloc(1, sizeof *self);
    if (!self)
        return mr_fail_memory(err);
    state->host = self;
    state->free_host = free_host;
    state->times_bypassed = times_bypassed;
    self->query = (mr_past_query){needs, mr_slurm_snapshot_cluster(snapshot)->name,
                                  mr_slurm_snapshot_now(snapshot), MR_NEVER, MR_NEVER};
    if (mr_slurm_snapshot_job_details(snapshot, add_job, self, err) < 0 ||
        (!limits && read_saved(snapshot, self, state, err) < 0))
        return -1;
    if (limits &&
        mr_poll_past_jobs(&self->past, &self->query, (mr_sacct_request){0}, limits, cache, err) < 0)
        return mr_fail_at(err, "cannot read Slurm");
    state->history = self->past.finished;
    self->past.finished = (mr_finished_jobs){0};
    return 0;
}
