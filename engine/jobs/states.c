#include "engine/jobs/states.h"

#include "engine/order/bypass_counts.h"
#include "engine/order/take_index.h"

static MR_ALWAYS_INLINE void count(mr_engine *engine, uint32_t slot, mr_state from, mr_state to)
{
    mr_counters *counters = &engine->counters;
    counters->nsubmitted += (size_t)((to != 0) - (from != 0));
    counters->nready += (size_t)((to == MR_READY) - (from == MR_READY));
    counters->nblocked += (size_t)((to == MR_BLOCKED) - (from == MR_BLOCKED));
    counters->nheld += (size_t)((to == MR_HELD) - (from == MR_HELD));
    int running = (to == MR_RUNNING) - (from == MR_RUNNING);
    if (running) {
        counters->nrunning += (size_t)running;
        int64_t cpus = running * (int64_t)engine->jobs.numbers[MR_NUMBER_CPUS][slot];
        /* Absurd amounts wrap, and unwrap when their jobs end. */
        (void)__builtin_add_overflow(counters->running_cpus, cpus, &counters->running_cpus);
    }
}

static MR_ALWAYS_INLINE uint32_t next_row(const mr_engine *engine, uint32_t row)
{
    return engine->rows.chained ? engine->rows.next[row] : MR_NONE;
}

static MR_ALWAYS_INLINE void leave(mr_engine *engine, uint32_t slot, mr_state state)
{
    if (state == MR_READY) {
        for (uint32_t row = slot; row != MR_NONE; row = next_row(engine, row))
            mr_order_remove(&engine->order, row);
    } else if (state == MR_RUNNING && engine->charges) {
        mr_shares_stop(engine->shares, engine->rows.association[slot],
                       engine->notes[slot].charge_rate, engine->now);
    }
}

static MR_ALWAYS_INLINE void enter(mr_engine *engine, uint32_t slot, mr_state state)
{
    if (state == MR_READY) {
        for (uint32_t row = slot; row != MR_NONE; row = next_row(engine, row))
            mr_order_expect(&engine->order, row);
    } else if (state == MR_RUNNING && engine->charges) {
        mr_shares_start(engine->shares, engine->rows.association[slot],
                        engine->notes[slot].charge_rate, engine->now);
    }
    if (mr_is_pending(state) && !(engine->flags[slot] & MR_FLAG_UNSCORED)) {
        engine->flags[slot] |= MR_FLAG_UNSCORED;
        engine->unscored[engine->unscored_count++] = slot;
    }
}

static MR_ALWAYS_INLINE void tell_factors(mr_engine *engine, uint32_t slot, mr_state from,
                                          mr_state to)
{
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        if (!mr_is_pending(to))
            mr_factor_forget(factor, slot);
        else if (from == MR_RUNNING)
            factor->points[slot] = 0;
        if (factor->peers.field_count)
            mr_peers_move(&factor->peers, &engine->fifo, slot, from, to);
    }
}

static MR_ALWAYS_INLINE void move(mr_engine *engine, uint32_t slot, mr_state from, mr_state to)
{
    leave(engine, slot, from);
    if (mr_is_pending(from) && !mr_is_pending(to))
        mr_submit_order_remove(&engine->fifo, slot);
    else if (mr_is_pending(to) && !mr_is_pending(from))
        mr_submit_order_add(&engine->fifo, slot);
    engine->jobs.texts[MR_TEXT_STATE].symbols[slot] = to;
    mr_engine_set_accrual(engine, slot, to);
    count(engine, slot, from, to);
    tell_factors(engine, slot, from, to);
    enter(engine, slot, to);
}

static void log_change(mr_engine *engine, uint32_t slot)
{
    for (uint32_t row = slot; row != MR_NONE; row = next_row(engine, row))
        mr_change_log_add(&engine->changes, row);
}

/* The three common transitions are spelt out, so that each is specialised at compile time. */
void mr_transition(mr_engine *engine, uint32_t slot, mr_state to)
{
    mr_state from = mr_jobs_state(&engine->jobs, slot);
    if (engine->changes.rows)
        log_change(engine, slot);
    if (engine->take_index)
        mr_take_index_move(engine, slot, from, to);
    if (engine->bypass_counts && from == MR_READY)
        mr_bypass_counts_remove(engine, slot);
    if (from == 0 && to == MR_READY)
        move(engine, slot, 0, MR_READY);
    else if (from == MR_READY && to == MR_RUNNING)
        move(engine, slot, MR_READY, MR_RUNNING);
    else if (from == MR_RUNNING && to == 0)
        move(engine, slot, MR_RUNNING, 0);
    else
        move(engine, slot, from, to);
}

void mr_retire(mr_engine *engine, uint32_t slot)
{
    mr_transition(engine, slot, 0);
    mr_ids_remove(&engine->jobs.ids, slot);
    mr_rows_release(&engine->rows, &engine->jobs, slot);
}
