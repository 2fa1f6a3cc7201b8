/* Makes an engine use Slurm's queue order, and keeps Slurm's own numbers beside the engine's. */
#include "engine/host.h"
#include "engine/internal.h"
#include "util/column.h"

static uint32_t sort_rows(mr_engine *engine, const uint32_t *tier, const uint32_t *priority)
{
    mr_order *order = &engine->order;
    mr_slurm_sort sort = {{&engine->jobs, &engine->rows, tier},
                          priority,
                          &engine->fifo,
                          &order->sorter,
                          order->scratch};
    engine->walker.phase = MR_WALK_OVER;
    return mr_sort_as_slurm(order->slurm, &sort, order->slurm_run);
}

uint32_t mr_engine_sort_as_slurm(mr_engine *engine)
{
    return sort_rows(engine, engine->partitions.tier, engine->rows.priority);
}

int mr_engine_reserve_reported(mr_engine *engine, mr_error *err)
{
    uint32_t capacity = engine->jobs.capacity;
    if (MR_GROW(engine->order.slurm_run, capacity, err) < 0 ||
        MR_GROW(engine->reported.priority, capacity, err) < 0)
        return -1;
    return MR_GROW(engine->reported.rank, capacity, err);
}

static void use_order(mr_engine *engine, mr_slurm_order *slurm)
{
    mr_reported *reported = &engine->reported;
    mr_slurm_order_free(engine->order.slurm);
    engine->order.slurm = slurm;
    engine->walker.phase = MR_WALK_OVER;
    reported->end = engine->jobs.end;
    memset(reported->priority, 0, reported->end * sizeof *reported->priority);
    memset(reported->rank, 0, reported->end * sizeof *reported->rank);
}

static void look_up_priorities(mr_engine *engine, mr_priority_lookup *lookup, const void *data)
{
    const mr_jobs *jobs = &engine->jobs;
    mr_reported *reported = &engine->reported;
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (mr_jobs_state(jobs, slot) != MR_READY)
            continue;
        for (uint32_t row = slot; row != MR_NONE; row = engine->rows.next[row])
            reported->priority[row] = lookup(data, mr_ids_text(&jobs->ids, slot),
                                             mr_jobs_text(jobs, MR_TEXT_PARTITION, row));
    }
}

int mr_follow_slurm(mr_engine *engine, mr_slurm_order *slurm, mr_priority_lookup *lookup,
                    const void *data, mr_error *err)
{
    mr_reported *reported = &engine->reported;
    reported->end = 0;
    if (mr_engine_reserve_reported(engine, err) < 0) {
        mr_slurm_order_free(slurm);
        return -1;
    }
    use_order(engine, slurm);
    look_up_priorities(engine, lookup, data);
    uint32_t count = sort_rows(engine, NULL, reported->priority);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = engine->order.slurm_run[i];
        reported->rank[row] = reported->priority[row] ? i + 1 : 0;
    }
    return 0;
}

void mr_engine_follow_as(mr_engine *engine, mr_engine *model)
{
    use_order(engine, model->order.slurm);
    model->order.slurm = NULL;
}

/* The order of a job's rows depends on the tiers, which the model does not have. */
void mr_engine_copy_reported(mr_engine *engine, uint32_t slot, const mr_engine *model,
                             uint32_t model_slot)
{
    bool has_several = engine->rows.chained && engine->rows.next[slot] != MR_NONE;
    for (uint32_t row = slot; row != MR_NONE;
         row = has_several ? engine->rows.next[row] : MR_NONE) {
        uint32_t from = model_slot;
        if (has_several)
            from = mr_engine_find_row(model, model_slot,
                                      mr_jobs_text(&engine->jobs, MR_TEXT_PARTITION, row), NULL);
        engine->reported.priority[row] = model->reported.priority[from];
        engine->reported.rank[row] = model->reported.rank[from];
    }
}

const mr_slurm_order *mr_engine_slurm_order(const mr_engine *engine)
{
    return engine->has_queue_tree ? NULL : engine->order.slurm;
}
