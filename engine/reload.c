/* Replaces an engine's rules atomically: after a failure the old rules are still in force. */
#include "engine/host.h"
#include "engine/internal.h"
#include "engine/order/bypass_counts.h"
#include "engine/order/take_index.h"
#include "engine/site_factors/cluster_state.h"

/* Which row has which partition depends on the tiers, so Slurm's numbers must move with them. */
static void place_job(mr_engine *engine, uint32_t slot)
{
    mr_reported *reported = &engine->reported;
    const uint32_t *partition = engine->jobs.texts[MR_TEXT_PARTITION].symbols;
    struct {
        uint32_t partition, priority, rank;
    } before[MR_JOB_PARTITIONS_MAX];
    size_t count = 0;
    for (uint32_t row = slot; row < reported->end; row = engine->rows.next[row], count++) {
        before[count].partition = partition[row];
        before[count].priority = reported->priority[row];
        before[count].rank = reported->rank[row];
    }
    mr_job_copy copy;
    mr_jobs_load(&engine->jobs, slot, &copy);
    mr_rows_place(&engine->rows, &engine->jobs, &engine->partitions, engine->rules, &copy.job,
                  slot);
    for (uint32_t row = slot; row < reported->end; row = engine->rows.next[row]) {
        for (size_t i = 0; i < count; i++) {
            if (before[i].partition == partition[row]) {
                reported->priority[row] = before[i].priority;
                reported->rank[row] = before[i].rank;
            }
        }
    }
}

/* Recomputes all that depends on the rules. It cannot fail, so it also serves to roll back. */
static void apply(mr_engine *engine, mr_rules *rules)
{
    if (engine->bypass_counts)
        mr_bypass_counts_flush(engine);
    mr_engine_use_rules(engine, rules);
    mr_change_log_add_all(&engine->changes);
    for (uint32_t slot = 0; slot < engine->jobs.end; slot++) {
        mr_state state = mr_jobs_state(&engine->jobs, slot);
        if (state) {
            place_job(engine, slot);
            mr_engine_set_accrual(engine, slot, state);
        } else {
            engine->rows.association[slot] = 0; /* The new tree may be smaller. */
        }
    }
}

static int count_peers(mr_engine *engine, mr_peers *peers, mr_error *err)
{
    for (uint32_t slot = 0; peers->field_count && slot < engine->jobs.end; slot++) {
        mr_state state = mr_jobs_state(&engine->jobs, slot);
        if (!state)
            continue;
        if (mr_peers_assign(peers, &engine->jobs, slot, err) < 0)
            return -1;
        mr_peers_move(peers, &engine->fifo, slot, 0, state);
    }
    return 0;
}

/* A job that was started under rules with no accounts has no rate yet. */
static void charge_running_jobs(mr_engine *engine, bool have_rates, mr_time now)
{
    for (uint32_t slot = 0; engine->charges && slot < engine->jobs.end; slot++) {
        if (mr_jobs_state(&engine->jobs, slot) != MR_RUNNING)
            continue;
        if (!have_rates)
            engine->notes[slot].charge_rate = mr_engine_charge_rate(engine, slot, slot);
        mr_shares_start(engine->shares, engine->rows.association[slot],
                        engine->notes[slot].charge_rate, now);
    }
}

/* One user's odd job must not block a reload, even when it is the only job. */
static int check_failures(const mr_factor *factor, size_t pending, mr_error *err)
{
    if (factor->update_failed)
        return mr_fail(err, MR_EPOLICY, "site factor '%s': %s", factor->name, factor->error.text);
    if (factor->failing > 1 && factor->failing > pending / 2)
        return mr_fail(err, MR_EPOLICY, "site factor '%s' fails for %zu of %zu jobs: %s",
                       factor->name, factor->failing, pending, mr_factor_first_error(factor));
    return 0;
}

static int score_with_new_rules(mr_engine *engine, const mr_shares *old_shares, mr_time now,
                                mr_error *err)
{
    const mr_factors *factors = engine->factors;
    if (mr_engine_reserve_subqueues(engine, err) < 0 || mr_bypass_counts_open(engine, err) < 0)
        return -1;
    for (size_t i = 0; i < factors->count; i++) {
        if (mr_factor_grow(factors->items[i], engine->jobs.capacity, err) < 0 ||
            count_peers(engine, &factors->items[i]->peers, err) < 0)
            return -1;
    }
    mr_shares_inherit(engine->shares, old_shares, now);
    charge_running_jobs(engine, mr_shares_configured(old_shares), now);
    mr_engine_score_site(engine, now);
    for (size_t i = 0; i < factors->count; i++) {
        if (check_failures(factors->items[i], engine->fifo.count, err) < 0)
            return -1;
    }
    return 0;
}

int mr_reload(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err)
{
    if (!rules && !(rules = mr_rules_new(err)))
        return -1;
    mr_rules *old = engine->rules;
    int result = mr_rules_check_needs(rules, mr_rules_cluster_state(rules), err);
    if (result == 0)
        result = mr_rules_finalize(rules, err);
    if (result == 0) {
        engine->walker.phase = MR_WALK_OVER;
        apply(engine, rules);
        mr_take_index *index;
        result = mr_take_index_for_rules(engine, &index, err);
        if (result == 0)
            result = score_with_new_rules(engine, mr_rules_shares(old), now, err);
        if (result == 0) {
            mr_take_index_install(engine, index);
            mr_engine_finish_pass(engine, now);
        } else {
            mr_take_index_free(index);
            apply(engine, old);
        }
        mr_bypass_counts_drop_unneeded(engine);
    }
    mr_rules_free(result == 0 ? old : rules);
    return result;
}

/* A job's first partition follows the tiers, so it may need a new group. No job moves yet. */
static int make_groups(mr_engine *engine, mr_error *err)
{
    for (size_t i = 0; i < engine->factors->count; i++) {
        mr_peers *peers = &engine->factors->items[i]->peers;
        for (uint32_t slot = 0; peers->field_count && slot < engine->jobs.end; slot++) {
            uint32_t group = peers->columns.group[slot];
            if (mr_jobs_state(&engine->jobs, slot) &&
                mr_peers_assign(peers, &engine->jobs, slot, err) < 0)
                return -1;
            peers->columns.group[slot] = group;
        }
    }
    return 0;
}

static void move_factors(mr_engine *engine, mr_rules *rules)
{
    *mr_rules_factors(rules) = *engine->factors;
    engine->factors->count = 0;
    engine->factors->cluster_state = NULL;
}

/* Cannot fail after make_groups. */
static void regroup_peers(mr_engine *engine, mr_peers *peers)
{
    for (uint32_t slot = 0; peers->field_count && slot < engine->jobs.end; slot++) {
        mr_state state = mr_jobs_state(&engine->jobs, slot);
        if (!state)
            continue;
        mr_peers_move(peers, &engine->fifo, slot, state, 0);
        mr_peers_assign(peers, &engine->jobs, slot, NULL);
        mr_peers_move(peers, &engine->fifo, slot, 0, state);
    }
}

/* Places every job under `rules`, or else leaves all as it was. */
static int place_jobs_again(mr_engine *engine, mr_rules *rules, mr_error *err)
{
    mr_rules *old = engine->rules;
    if (mr_order_add_subqueues(&engine->order, MR_BY_TIER, mr_rules_partition_count(rules), err) <
        0)
        return -1;
    move_factors(engine, rules);
    apply(engine, rules);
    mr_take_index *index;
    if (mr_take_index_for_rules(engine, &index, err) < 0 || make_groups(engine, err) < 0) {
        mr_take_index_free(index);
        move_factors(engine, old);
        apply(engine, old);
        return -1;
    }
    for (size_t i = 0; i < engine->factors->count; i++)
        regroup_peers(engine, &engine->factors->items[i]->peers);
    mr_take_index_install(engine, index);
    mr_order_rebuild(&engine->order);
    return 0;
}

int mr_replace_builtin_rules(mr_engine *engine, mr_rules *rules, mr_time now, mr_error *err)
{
    mr_rules *old = engine->rules;
    mr_engine_catch_up_order(engine);
    int result = mr_rules_finalize(rules, err);
    if (result == 0 && mr_rules_place_jobs_alike(old, rules)) {
        move_factors(engine, rules);
        mr_engine_use_rules(engine, rules);
    } else if (result == 0) {
        result = place_jobs_again(engine, rules, err);
    }
    if (result == 0)
        charge_running_jobs(engine, false, now);
    mr_rules_free(result == 0 ? old : rules);
    return result;
}
