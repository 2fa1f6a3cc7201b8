/* Scoring: every pending job in a pass, and arrivals between passes. */
#include "engine/internal.h"
#include "engine/multifactor/priority.h"
#include "engine/order/bypass_counts.h"
#include "engine/order/take_index.h"
#include "engine/site_factors/cluster_state.h"

/* Scanning all slots is faster than gathering the pending jobs, up to this many slots a job. */
enum { SLOTS_PER_JOB_MAX = 3 };

mr_priority_inputs mr_engine_priority_inputs(const mr_engine *engine)
{
    return (mr_priority_inputs){
        .jobs = &engine->jobs,
        .rows = &engine->rows,
        .factors = engine->factors,
        .settings = engine->settings,
        .tier = engine->partitions.tier,
        .assoc = mr_shares_priorities(engine->shares),
        .fairshare = mr_shares_factors(engine->shares),
        .reported = &engine->reported,
    };
}

static void set_priorities(mr_engine *engine, const mr_selection *selection, mr_time now)
{
    mr_priority_inputs inputs = mr_engine_priority_inputs(engine);
    mr_set_priorities(&inputs, selection, now);
}

mr_view mr_engine_view(const mr_engine *engine, mr_time now)
{
    const mr_cluster_state *state = engine->factors->cluster_state;
    return (mr_view){
        .jobs = &engine->jobs,
        .association = engine->rows.association,
        .fairshare = mr_shares_factors(engine->shares),
        .cluster_state = engine->factors->cluster_state,
        .times_bypassed = state ? state->times_bypassed : mr_bypass_counts_get,
        .bypass_host = state ? state->host : engine,
        .now = now,
        .cluster_nodes = engine->settings->cluster_nodes,
        .cluster_cpus = engine->settings->cluster_cpus,
        .ready = (int64_t)engine->counters.nready,
        .running_cpus = engine->counters.running_cpus,
    };
}

static double cpu_seconds(const mr_engine *engine)
{
    return engine->cpu_clock ? engine->cpu_clock() : 0;
}

/* The submit order must be compacted. */
static mr_selection all_pending(const mr_engine *engine)
{
    const mr_submit_order *fifo = &engine->fifo;
    if (engine->jobs.end / SLOTS_PER_JOB_MAX < fifo->count)
        return (mr_selection){NULL, engine->jobs.end, true};
    return (mr_selection){fifo->slots, fifo->count, true};
}

void mr_engine_score_site(mr_engine *engine, mr_time now)
{
    if (engine->bypass_counts)
        mr_bypass_counts_flush(engine);
    mr_submit_order_compact(&engine->fifo, &engine->order.sorter);
    mr_shares_update(engine->shares, now);
    mr_shares_require(engine->shares, engine->rows.association, engine->fifo.slots,
                      engine->fifo.count);
    mr_selection pending = all_pending(engine);
    mr_view view = mr_engine_view(engine, now);
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        if (factor->peers.field_count)
            mr_peers_rank(&factor->peers, &engine->fifo, &engine->order.sorter);
        double began = cpu_seconds(engine);
        mr_factor_update(factor, &engine->jobs, &view);
        mr_factor_score(factor, &view, &pending);
        factor->cpu_seconds = cpu_seconds(engine) - began;
    }
}

/* Empties the list of unscored jobs, and returns those that are still pending. */
static mr_selection take_unscored(mr_engine *engine)
{
    uint32_t *slots = engine->unscored;
    uint32_t kept = 0;
    for (uint32_t i = 0, count = engine->unscored_count; i < count; i++) {
        uint32_t slot = slots[kept] = slots[i];
        engine->flags[slot] &= (uint8_t)~MR_FLAG_UNSCORED;
        kept += mr_is_pending(mr_jobs_state(&engine->jobs, slot));
    }
    engine->unscored_count = 0;
    return (mr_selection){slots, kept, false};
}

static void note_scored(mr_engine *engine, const mr_selection *arrivals)
{
    engine->has_scored_alone = true;
    for (uint32_t i = 0; i < arrivals->count; i++) {
        uint32_t slot = arrivals->slots[i];
        if (!(engine->flags[slot] & MR_FLAG_UNORDERED))
            engine->unordered[engine->unordered_count++] = slot;
        engine->flags[slot] |= MR_FLAG_SCORED_ALONE | MR_FLAG_UNORDERED;
        engine->notes[slot].scored_at = engine->now;
    }
}

/* Clears all flags but `kept`, in the listed slots or, for NULL, in all below `count`. */
static void keep_flags(uint8_t *flags, const uint32_t *slots, uint32_t count, uint8_t kept)
{
    for (uint32_t i = 0; i < count; i++)
        flags[slots ? slots[i] : i] &= kept;
}

static void note_all_scored(mr_engine *engine, const mr_selection *pending)
{
    keep_flags(engine->flags, pending->slots, pending->count, MR_FLAG_WAS_BLOCKED);
    if (pending->slots) { /* The lists may hold jobs that have left. */
        keep_flags(engine->flags, engine->unscored, engine->unscored_count, MR_FLAG_WAS_BLOCKED);
        keep_flags(engine->flags, engine->unordered, engine->unordered_count, MR_FLAG_WAS_BLOCKED);
    }
    engine->unscored_count = engine->unordered_count = 0;
    engine->has_scored_alone = false;
}

void mr_engine_finish_pass(mr_engine *engine, mr_time now)
{
    mr_selection pending = all_pending(engine);
    note_all_scored(engine, &pending);
    set_priorities(engine, &pending, now);
    mr_order_rebuild(&engine->order);
    if (engine->take_index)
        engine->take_index->is_stale = true;
    engine->walker.phase = MR_WALK_OVER;
    engine->now = engine->last_pass = now;
    engine->updated = true;
    engine->counters.passes++;
}

void mr_pass(mr_engine *engine, mr_time now)
{
    mr_engine_score_site(engine, now);
    mr_engine_finish_pass(engine, now);
}

static void score_site_alone(mr_engine *engine, const mr_selection *arrivals)
{
    if (!engine->updated)
        mr_shares_update(engine->shares, engine->now);
    mr_shares_require(engine->shares, engine->rows.association, arrivals->slots, arrivals->count);
    mr_view view = mr_engine_view(engine, engine->now);
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        if (factor->peers.ranks_stale)
            mr_peers_rank(&factor->peers, &engine->fifo, &engine->order.sorter);
        if (!engine->updated)
            mr_factor_update(factor, &engine->jobs, &view);
        mr_factor_score(factor, &view, arrivals);
    }
    engine->updated = true;
}

void mr_engine_score_arrivals(mr_engine *engine)
{
    mr_selection arrivals = take_unscored(engine);
    score_site_alone(engine, &arrivals);
    set_priorities(engine, &arrivals, engine->now);
    note_scored(engine, &arrivals);
}

void mr_engine_order_arrivals(mr_engine *engine)
{
    uint32_t count = engine->unordered_count;
    keep_flags(engine->flags, engine->unordered, count, (uint8_t)~MR_FLAG_UNORDERED);
    engine->unordered_count = 0;
    if (engine->take_index)
        mr_take_index_admit(engine, engine->unordered, count);
    if (engine->bypass_counts)
        mr_bypass_counts_admit(engine, engine->unordered, count);
    mr_order_admit(&engine->order, engine->unordered, count, engine->walker.phase != MR_WALK_READY);
}

mr_time mr_next_pass(const mr_engine *engine)
{
    mr_time due;
    if (!engine->counters.passes)
        return 0;
    return __builtin_add_overflow(engine->last_pass, engine->settings->calc_period, &due) ? MR_NEVER
                                                                                          : due;
}

const mr_factor_status *mr_get_factor_status(mr_engine *engine, size_t index)
{
    if (index >= engine->factors->count)
        return NULL;
    mr_engine_catch_up(engine);
    const mr_factor *factor = engine->factors->items[index];
    engine->returned.factor = (mr_factor_status){
        .name = factor->name,
        .weight = factor->scale.weight,
        .shadow = factor->shadow,
        .native = mr_factor_is_native(factor),
        .cpu_seconds = factor->cpu_seconds,
        .errors = factor->failing,
        .error = mr_factor_first_error(factor),
    };
    return &engine->returned.factor;
}
