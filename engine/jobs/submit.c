/* Submits and changes jobs. All that can fail is done first, in slots that nothing refers to
 * yet. */
#include "engine/jobs/states.h"
#include "engine/order/bypass_counts.h"
#include "engine/order/take_index.h"

static int register_names(mr_engine *engine, const mr_job_symbols *symbols, mr_error *err)
{
    uint32_t requested = symbols->texts[MR_TEXT_REQUESTED_PARTITIONS];
    if (!mr_partitions_has_list(&engine->partitions, requested) &&
        mr_partitions_add_list(&engine->partitions, engine->rules, requested, err) < 0)
        return -1;
    const mr_order_index *indexes = engine->order.indexes;
    if (symbols->texts[MR_TEXT_APPLICATION] >= indexes[MR_BY_APPLICATION].count ||
        engine->partitions.known > indexes[MR_BY_PARTITION].count)
        return mr_engine_reserve_subqueues(engine, err);
    return 0;
}

static void warn(mr_engine *engine, const mr_job *job, uint32_t slot, mr_rule_indices indices)
{
    for (uint32_t row = slot; row != MR_NONE; row = engine->rows.next[row]) {
        uint32_t partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols[row];
        indices.partition = engine->partitions.index[partition];
        mr_warn_of_unknowns(&engine->warnings, engine->rules, job,
                            mr_partitions_name(&engine->partitions, partition), &indices);
    }
}

static int add_to_factors(mr_engine *engine, uint32_t slot, mr_error *err)
{
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_peers *peers = &engine->factors->items[i]->peers;
        engine->factors->items[i]->points[slot] = 0;
        if (peers->field_count && mr_peers_assign(peers, &engine->jobs, slot, err) < 0)
            return -1;
    }
    return 0;
}

static inline int intern_names(mr_engine *engine, const mr_job *job, mr_job_symbols *symbols,
                               mr_error *err)
{
    return mr_jobs_intern(&engine->jobs, job, symbols, err) < 0
               ? -1
               : register_names(engine, symbols, err);
}

/* Tries intern_names again if it reached a limit, which may be only because of the names of jobs
 * that have ended or were rejected. A sync drops those itself, before it stages any job. */
static int retry_names(mr_engine *engine, const mr_job *job, mr_job_symbols *symbols,
                       const mr_error *failure, mr_error *err)
{
    if (failure->code != MR_ELIMIT || engine->jobs.is_syncing)
        return mr_fail(err, failure->code, "%s", failure->text);
    return mr_engine_drop_unused_names(engine, err) < 0 ? -1
                                                        : intern_names(engine, job, symbols, err);
}

static MR_ALWAYS_INLINE uint32_t stage(mr_engine *engine, const mr_job *job,
                                       mr_rule_indices *indices, mr_error *err)
{
    mr_jobs *jobs = &engine->jobs;
    mr_job_symbols symbols;
    mr_error failure;
    if (intern_names(engine, job, &symbols, &failure) < 0 &&
        retry_names(engine, job, &symbols, &failure, err) < 0)
        return MR_NONE;
    uint32_t rows = engine->partitions.lists[symbols.texts[MR_TEXT_REQUESTED_PARTITIONS]].count;
    if (mr_jobs_free_slots(jobs) < rows && mr_engine_reserve(engine, rows, err) < 0)
        return MR_NONE;

    uint32_t slot = mr_rows_claim(&engine->rows, jobs, rows);
    mr_jobs_store(jobs, slot, job, &symbols);
    mr_engine_set_accrual(engine, slot, 0);
    *indices = mr_rows_place(&engine->rows, jobs, &engine->partitions, engine->rules, job, slot);
    if (add_to_factors(engine, slot, err) < 0) {
        mr_rows_release(&engine->rows, jobs, slot);
        return MR_NONE;
    }
    if (job->state == MR_RUNNING && engine->charges)
        engine->notes[slot].charge_rate = mr_charge_rate(engine->rules, job, indices);
    engine->flags[slot] &= MR_FLAGS_OF_SLOT;
    return slot;
}

uint32_t mr_engine_stage(mr_engine *engine, const mr_job *job, mr_rule_indices *indices,
                         mr_error *err)
{
    return stage(engine, job, indices, err);
}

/* What the engine remembers of a job goes with it to its new slot. */
static void carry_over(mr_engine *engine, uint32_t old, uint32_t slot, mr_state state)
{
    mr_state was = mr_jobs_state(&engine->jobs, old);
    if (was == MR_BLOCKED || (was == MR_HELD && (engine->flags[old] & MR_FLAG_WAS_BLOCKED)))
        engine->flags[slot] |= MR_FLAG_WAS_BLOCKED;
    if (mr_is_pending(was) && mr_is_pending(state)) {
        for (size_t i = 0; i < engine->factors->count; i++)
            mr_factor_carry(engine->factors->items[i], old, slot);
    }
    mr_retire(engine, old);
}

int mr_reject_repeated_id(const char *id, mr_error *err)
{
    return mr_fail(err, MR_EEXIST, "two jobs have the id '%.80s': each needs its own", id);
}

static int check_id(const mr_id *id, uint32_t existing, bool replace, mr_error *err)
{
    if (replace && existing == MR_NONE)
        return mr_fail(err, MR_ENOENT, "there is no job '%.80s'", mr_id_text(id));
    if (!replace && existing != MR_NONE)
        return mr_reject_repeated_id(mr_id_text(id), err);
    return 0;
}

void mr_engine_discard(mr_engine *engine, mr_staged_job *staged)
{
    if (staged->slot != MR_NONE)
        mr_rows_release(&engine->rows, &engine->jobs, staged->slot);
    mr_ids_discard(&staged->id);
}

int mr_engine_prepare(mr_engine *engine, const mr_job *job, bool replace, mr_staged_job *staged,
                      mr_error *err)
{
    mr_ids *ids = &engine->jobs.ids;
    if (mr_ids_prepare(ids, job->id, &staged->id, err) < 0)
        return -1;
    mr_rule_indices indices;
    staged->state = job->state;
    staged->slot = stage(engine, job, &indices, err);
    staged->replaced = mr_ids_find_prepared(ids, &staged->id);
    bool is_over_limit = !replace && mr_jobs_used_slots(&engine->jobs) > MR_SLOTS_MAX;
    if (staged->slot == MR_NONE || check_id(&staged->id, staged->replaced, replace, err) < 0 ||
        (is_over_limit && mr_reject_too_many_jobs(err) < 0) ||
        (engine->take_index &&
         mr_take_index_prepare(engine, staged->slot, staged->replaced, err) < 0)) {
        mr_engine_discard(engine, staged);
        return -1;
    }
    if (engine->bypass_counts)
        mr_bypass_counts_inherit(engine, staged);
    if (engine->warnings.log && job->state != MR_RUNNING)
        warn(engine, job, staged->slot, indices);
    return 0;
}

void mr_engine_commit(mr_engine *engine, const mr_staged_job *staged)
{
    if (staged->replaced != MR_NONE)
        carry_over(engine, staged->replaced, staged->slot, staged->state);
    mr_ids_add(&engine->jobs.ids, staged->slot, &staged->id);
    mr_transition(engine, staged->slot, staged->state);
}

static int put(mr_engine *engine, const mr_job *job, mr_time now, bool replace, mr_error *err)
{
    mr_job whole;
    if (!job || job->size != sizeof whole) {
        whole = mr_job_defaults();
        if (mr_adopt(&whole, job, "mr_job", err) < 0)
            return -1;
        job = &whole;
    }
    if (mr_check_job(job, err) < 0)
        return -1;
    mr_engine_set_time(engine, now);
    mr_staged_job staged;
    if (mr_engine_prepare(engine, job, replace, &staged, err) < 0)
        return -1;
    mr_engine_commit(engine, &staged);
    if (engine->jobs.gc_due)
        mr_engine_collect_garbage(engine);
    return 0;
}

int mr_submit(mr_engine *engine, const mr_job *job, mr_time now, mr_error *err)
{
    return put(engine, job, now, false, err);
}

int mr_change(mr_engine *engine, const mr_job *job, mr_time now, mr_error *err)
{
    return put(engine, job, now, true, err);
}
