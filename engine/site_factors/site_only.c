#include "engine/host.h"

#include "engine/fairshare/assoc_tree.h"
#include "engine/jobs/states.h"

enum { INTERPRETED_RUN = 64 };

/* A failure is ignored here: the submission that needs the slot will report it. */
void mr_site_expect(mr_engine *engine, size_t slots)
{
    if (slots > engine->jobs.capacity)
        mr_engine_reserve(engine, (uint32_t)(slots - engine->jobs.capacity), NULL);
}

/* The engine scores arrivals when its clock advances, so this does not advance it. */
uint32_t mr_site_put(mr_engine *engine, const mr_job *job, bool is_known, mr_error *err)
{
    if ((is_known ? mr_change : mr_submit)(engine, job, engine->now, err) < 0)
        return MR_NONE;
    return mr_engine_find(engine, job->id, err);
}

void mr_site_drop(mr_engine *engine, uint32_t slot)
{
    mr_retire(engine, slot);
}

uint32_t mr_site_end(const mr_engine *engine)
{
    return engine->jobs.end;
}

static void set_time(mr_engine *engine, mr_time now)
{
    while (engine->unscored_count)
        engine->flags[engine->unscored[--engine->unscored_count]] &= (uint8_t)~MR_FLAG_UNSCORED;
    engine->now = now;
}

int mr_site_replace_builtin_rules(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err)
{
    set_time(engine, now);
    return mr_replace_builtin_rules(engine, rules, now, err);
}

int mr_site_take_fairshare(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err)
{
    if (mr_rules_finalize(rules, err) < 0)
        return -1;
    mr_shares *given = mr_rules_shares(rules);
    if (given->count != engine->shares->count)
        return mr_fail(err, MR_EINVAL, "the share tree is not the one in force");
    mr_shares_update(given, now);
    memcpy(engine->shares->factors, given->factors, mr_shares_end(given) * sizeof *given->factors);
    return 0;
}

uint32_t mr_site_begin_pass(mr_engine *engine, mr_time now)
{
    set_time(engine, now);
    mr_view view = mr_engine_view(engine, now);
    bool is_native = true;
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        if (factor->peers.field_count)
            mr_peers_rank(&factor->peers, &engine->fifo, &engine->order.sorter);
        mr_factor_update(factor, &engine->jobs, &view);
        mr_factor_score(factor, &view, &(mr_selection){.is_pass = true});
        is_native &= mr_factor_is_native(factor);
    }
    return is_native ? MR_BATCH_MAX : INTERPRETED_RUN;
}

void mr_site_score_run(mr_engine *engine, uint32_t first, uint32_t count, int64_t *sums)
{
    mr_view view = mr_engine_view(engine, engine->now);
    memset(sums, 0, count * sizeof *sums);
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        mr_factor_score_run(factor, &view, first, count);
        const int32_t *points = factor->points + first;
        for (uint32_t k = 0; !factor->shadow && k < count; k++)
            sums[k] += points[k];
    }
}

int64_t mr_site_score_one(mr_engine *engine, uint32_t slot, mr_time now)
{
    set_time(engine, now);
    mr_view view = mr_engine_view(engine, now);
    int64_t sum = 0;
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_factor *factor = engine->factors->items[i];
        if (factor->peers.ranks_stale)
            mr_peers_rank(&factor->peers, &engine->fifo, &engine->order.sorter);
        mr_factor_score(factor, &view, &(mr_selection){&slot, 1, false});
        sum += factor->shadow ? 0 : factor->points[slot];
    }
    return sum;
}
