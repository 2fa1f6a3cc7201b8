/* The actions on a submitted job: hold, release, start, requeue, finish and cancel. */
#include "engine/host.h"
#include "engine/jobs/states.h"
#include "engine/order/bypass_counts.h"
#include "engine/site_factors/cluster_state.h"

#define STATE(state) (1U << (state))
#define PENDING      (STATE(MR_READY) | STATE(MR_BLOCKED) | STATE(MR_HELD))

uint32_t mr_engine_find(const mr_engine *engine, const char *id, mr_error *err)
{
    uint32_t slot = mr_ids_find(&engine->jobs.ids, mr_or_empty(id));
    if (slot == MR_NONE)
        mr_set_error(err, MR_ENOENT, "there is no job '%.80s'", mr_or_empty(id));
    return slot;
}

static uint32_t best_row(const mr_engine *engine, uint32_t slot)
{
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    const uint32_t *tier = engine->partitions.tier;
    uint32_t best = slot;
    for (uint32_t row = engine->rows.next[slot]; row != MR_NONE; row = engine->rows.next[row]) {
        if (tier[partition[row]] == tier[partition[slot]] &&
            engine->rows.priority[row] > engine->rows.priority[best])
            best = row;
    }
    return best;
}

uint32_t mr_engine_find_row(const mr_engine *engine, uint32_t slot, const char *partition,
                            mr_error *err)
{
    const mr_jobs *jobs = &engine->jobs;
    if (!partition)
        return best_row(engine, slot);
    for (uint32_t row = slot; row != MR_NONE; row = engine->rows.next[row]) {
        if (strcmp(mr_jobs_text(jobs, MR_TEXT_PARTITION, row), partition) == 0)
            return row;
    }
    mr_set_error(err, MR_ENOENT, "job '%.80s' is not in partition '%.80s', but in '%.200s'",
                 mr_ids_text(&jobs->ids, slot), partition,
                 mr_jobs_text(jobs, MR_TEXT_PARTITIONS, slot));
    return MR_NONE;
}

/* Sets the time and returns the slot of a job that is in one of `states`. On failure: MR_NONE. */
static uint32_t begin(mr_engine *engine, const char *id, unsigned states, const char *action,
                      mr_time now, mr_error *err)
{
    uint32_t slot = mr_engine_find(engine, id, err);
    if (slot == MR_NONE)
        return MR_NONE;
    mr_state state = mr_jobs_state(&engine->jobs, slot);
    if (!(states & STATE(state))) {
        mr_set_error(err, MR_ESTATE, "job '%.80s' is %s, so it cannot be %s", id,
                     mr_state_name(state), action);
        return MR_NONE;
    }
    mr_engine_set_time(engine, now);
    return slot;
}

int mr_hold(mr_engine *engine, const char *id, mr_time now, mr_error *err)
{
    uint32_t slot = begin(engine, id, PENDING, "held", now, err);
    if (slot == MR_NONE)
        return -1;
    mr_state state = mr_jobs_state(&engine->jobs, slot);
    if (state == MR_HELD)
        return 0;
    engine->flags[slot] &= MR_FLAGS_OF_SLOT;
    engine->flags[slot] |= state == MR_BLOCKED ? MR_FLAG_WAS_BLOCKED : 0;
    mr_transition(engine, slot, MR_HELD);
    return 0;
}

/* Restarts the job's wait now, unless its begin time is still in the future. */
static void wait_anew(mr_engine *engine, uint32_t slot)
{
    const double *const *numbers = engine->jobs.numbers;
    double eligible = numbers[MR_NUMBER_ELIGIBLE][slot];
    double given = eligible < 0 ? numbers[MR_NUMBER_SUBMIT][slot] : eligible;
    double now = (double)engine->now;
    mr_jobs_set_number(&engine->jobs, MR_NUMBER_ELIGIBLE, slot,
                       given > now && given <= MR_AMOUNT_MAX ? given : now);
}

int mr_release(mr_engine *engine, const char *id, mr_time now, mr_error *err)
{
    uint32_t slot = begin(engine, id, PENDING, "released", now, err);
    if (slot == MR_NONE)
        return -1;
    mr_state state = mr_jobs_state(&engine->jobs, slot);
    if (state == MR_READY)
        return 0;
    bool blocked = state == MR_HELD && (engine->flags[slot] & MR_FLAG_WAS_BLOCKED);
    bool accrued = engine->jobs.numbers[MR_NUMBER_ACCRUES_FROM][slot] <= MR_AMOUNT_MAX;
    if (!blocked && !accrued)
        wait_anew(engine, slot);
    mr_transition(engine, slot, blocked ? MR_BLOCKED : MR_READY);
    return 0;
}

double mr_engine_charge_rate(const mr_engine *engine, uint32_t slot, uint32_t row)
{
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    mr_job_copy copy;
    mr_jobs_load(&engine->jobs, slot, &copy);
    mr_rule_indices indices = {
        .association = engine->rows.association[slot],
        .qos = mr_rules_qos_index(engine->rules, copy.job.qos),
        .partition = engine->partitions.index[partition[row]],
        .first_partition = engine->partitions.index[partition[slot]],
    };
    return mr_charge_rate(engine->rules, &copy.job, &indices);
}

static inline void set_running(mr_engine *engine, uint32_t row, mr_time start)
{
    uint32_t slot = mr_rows_job(&engine->rows, row);
    if (engine->charges)
        engine->notes[slot].charge_rate = mr_engine_charge_rate(engine, slot, row);
    mr_jobs_set_number(&engine->jobs, MR_NUMBER_START, slot, (double)start);
    mr_transition(engine, slot, MR_RUNNING);
}

void mr_engine_start_row(mr_engine *engine, uint32_t row)
{
    if (engine->bypass_counts)
        mr_bypass_counts_add_start(engine, row);
    set_running(engine, row, engine->now);
}

/* Returns the row in which a ready job is to start. On failure: MR_NONE. */
static uint32_t row_to_start(mr_engine *engine, const char *id, const char *partition, mr_time now,
                             mr_error *err)
{
    uint32_t slot = begin(engine, id, STATE(MR_READY), "started", now, err);
    if (slot == MR_NONE)
        return MR_NONE;
    if (!partition && engine->rows.next[slot] != MR_NONE)
        mr_engine_catch_up(engine);
    return mr_engine_find_row(engine, slot, partition, err);
}

int mr_start(mr_engine *engine, const char *id, const char *partition, mr_time now, mr_error *err)
{
    uint32_t row = row_to_start(engine, id, partition, now, err);
    if (row == MR_NONE)
        return -1;
    mr_engine_start_row(engine, row);
    return 0;
}

/* The job has not waited in this queue, so it bypasses nothing. */
int mr_submit_running_in(mr_engine *engine, const mr_job *job, const char *partition, mr_time now,
                         mr_error *err)
{
    mr_job ready = *job;
    ready.state = MR_READY;
    if (mr_submit(engine, &ready, now, err) < 0)
        return -1;
    uint32_t row = row_to_start(engine, job->id, partition, now, err);
    if (row == MR_NONE) {
        mr_cancel(engine, job->id, now, NULL);
        return -1;
    }
    set_running(engine, row, job->start);
    return 0;
}

int mr_requeue(mr_engine *engine, const char *id, mr_time now, mr_error *err)
{
    uint32_t slot = begin(engine, id, STATE(MR_RUNNING), "requeued", now, err);
    if (slot == MR_NONE)
        return -1;
    mr_jobs_set_number(&engine->jobs, MR_NUMBER_ELIGIBLE, slot, (double)now);
    mr_jobs_set_number(&engine->jobs, MR_NUMBER_START, slot, 0);
    mr_jobs_add_to_number(&engine->jobs, MR_NUMBER_RESTARTS, slot, 1);
    if (engine->bypass_counts)
        mr_bypass_counts_set(engine, slot, 0);
    mr_transition(engine, slot, MR_READY);
    return 0;
}

static int end(mr_engine *engine, uint32_t slot)
{
    if (slot == MR_NONE)
        return -1;
    mr_retire(engine, slot);
    return 0;
}

int mr_finish(mr_engine *engine, const char *id, mr_time now, mr_error *err)
{
    return end(engine, begin(engine, id, STATE(MR_RUNNING), "finished", now, err));
}

int mr_cancel(mr_engine *engine, const char *id, mr_time now, mr_error *err)
{
    return end(engine, begin(engine, id, PENDING | STATE(MR_RUNNING), "cancelled", now, err));
}

const mr_job *mr_get_job(mr_engine *engine, const char *id)
{
    uint32_t slot = mr_engine_find(engine, id, NULL);
    if (slot == MR_NONE)
        return NULL;
    mr_jobs_load(&engine->jobs, slot, &engine->returned.job);
    return &engine->returned.job.job;
}

int64_t mr_times_bypassed(const mr_engine *engine, const char *id)
{
    if (!mr_has_need(mr_rules_needs(engine->rules), MR_NEED_BYPASSED))
        return -1;
    uint32_t slot = mr_engine_find(engine, id, NULL);
    if (slot == MR_NONE || !mr_is_pending(mr_jobs_state(&engine->jobs, slot)))
        return 0;
    mr_view view = mr_engine_view(engine, engine->now);
    return view.times_bypassed(view.bypass_host, view.jobs, slot);
}

const mr_job *mr_next_job(mr_engine *engine, size_t *cursor)
{
    while (*cursor < engine->jobs.end) {
        uint32_t slot = (uint32_t)(*cursor)++;
        if (mr_jobs_state(&engine->jobs, slot)) {
            mr_jobs_load(&engine->jobs, slot, &engine->returned.job);
            return &engine->returned.job.job;
        }
    }
    return NULL;
}
