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

static void look_up_priorities(mr_engine *engine, mr_priority_lookup *lookup, const void *data)
{
    const mr_jobs *jobs = &engine->jobs;
    mr_reported *reported = &engine->reported;
    for (uint32_t row = 0; row < jobs->end; row++)
        reported->priority[row] = reported->rank[row] = 0;
    for (uint32_t slot = 0; slot < jobs->end; slot++) {
        if (mr_jobs_state(jobs, slot) != MR_READY)
            continue;
        for (uint32_t row = slot; row != MR_NONE; row = engine->rows.next[row])
            reported->priority[row] = lookup(data, mr_ids_text(&jobs->ids, slot),
                                             mr_jobs_text(jobs, MR_TEXT_PARTITION, row));
    }
    reported->end = jobs->end;
}

int mr_follow_slurm(mr_engine *engine, mr_slurm_order *slurm, mr_priority_lookup *lookup,
                    const void *data, mr_error *err)
{
    mr_reported *reported = &engine->reported;
    uint32_t capacity = engine->jobs.capacity;
    reported->end = 0;
    if (MR_GROW(engine->order.slurm_run, capacity, err) < 0 ||
        MR_GROW(reported->priority, capacity, err) < 0 ||
        MR_GROW(reported->rank, capacity, err) < 0) {
        mr_slurm_order_free(slurm);
        return -1;
    }
    mr_slurm_order_free(engine->order.slurm);
    engine->order.slurm = slurm;
    look_up_priorities(engine, lookup, data);
    uint32_t count = sort_rows(engine, NULL, reported->priority);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = engine->order.slurm_run[i];
        reported->rank[row] = reported->priority[row] ? i + 1 : 0;
    }
    return 0;
}

const mr_slurm_order *mr_engine_slurm_order(const mr_engine *engine)
{
    return engine->has_queue_tree ? NULL : engine->order.slurm;
}
