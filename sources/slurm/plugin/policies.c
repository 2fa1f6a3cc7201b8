#include "sources/slurm/plugin/policies.h"

#include "engine/host.h"
#include "formats/io/text.h"
#include "util/hash.h"

#include <stdlib.h>

/* ---- The cluster ---------------------------------------------------------------------------- */

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return mr_hash_mix(hash ^ value, 0x9e3779b97f4a7c15U) + 1;
}

/* Hashes what decides the rule that each job falls under, which leaves out shares and usage. The
 * names in associations are interned for good, so their addresses identify them. */
static uint64_t hash_cluster(const mr_cluster *cluster)
{
    const mr_settings *settings = &cluster->settings;
    uint64_t hash = mix(mix(mix(1, settings->flags), (uint64_t)settings->cluster_nodes),
                        (uint64_t)settings->cluster_cpus);
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const mr_partition *rule = &cluster->partitions[i].rule;
        hash = mix(hash, mr_hash(rule->name, strlen(rule->name), hash | 1));
        hash = mix(mix(hash, rule->tier), (uint64_t)rule->max_time);
    }
    for (size_t i = 0; i < cluster->association_count; i++) {
        const mr_association *rule = &cluster->associations[i].rule;
        hash = mix(mix(hash, (uintptr_t)rule->account), (uintptr_t)rule->user);
        hash = mix(mix(hash, (uintptr_t)rule->partition), (uintptr_t)rule->parent);
    }
    return hash;
}

/* Adds Slurm's cluster to `rules`, and then the configuration's overrides. */
static int add_cluster(mr_policies *policies, const mr_loaded_config *loaded, mr_rules *rules,
                       mr_error *err)
{
    if (!policies->has_cluster)
        return 0;
    if (!policies->cluster_is_complete)
        return mr_fail_memory(err);
    mr_cluster_sort_associations(&policies->cluster);
    if (mr_cluster_rules(&policies->cluster, rules, err) < 0)
        return -1;
    return loaded ? mr_config_apply_builtin(loaded->config, rules, NULL, err) : 0;
}

static mr_rules *cluster_rules(mr_policies *policies, mr_error *err)
{
    mr_rules *rules = mr_rules_new(err);
    if (rules && add_cluster(policies, policies->active, rules, err) == 0)
        return rules;
    mr_rules_free(rules);
    return NULL;
}

/* Usage changes all the time, so jobs are placed under new rules only if more than that changed. */
static int sync_cluster(mr_policies *policies, mr_error *err)
{
    mr_rules *rules = cluster_rules(policies, err);
    uint64_t hash = hash_cluster(&policies->cluster);
    if (rules && policies->applied_hash != hash) {
        if (mr_site_replace_builtin_rules(policies->engine, rules, policies->now, err) < 0)
            return -1;
        policies->applied_hash = hash;
        rules = cluster_rules(policies, err);
    }
    int result = rules ? mr_site_take_fairshare(policies->engine, rules, policies->now, err) : -1;
    mr_rules_free(rules);
    return result;
}

/* ---- Optional inputs ------------------------------------------------------------------------ */

static bool lacks_inputs(const mr_policies *policies, const mr_rules *rules)
{
    return mr_policy_inputs_are_lacking(&policies->inputs, rules);
}

void mr_policies_begin_update(mr_policies *policies)
{
    mr_needs wanted = mr_rules_needs(mr_engine_rules(policies->engine));
    if (policies->candidate)
        wanted = mr_needs_union(wanted, mr_rules_needs(policies->candidate->rules));
    mr_policy_inputs_begin_update(&policies->inputs, wanted, policies->controller);
}

/* ---- Loading -------------------------------------------------------------------------------- */

static void save_last_good(mr_policies *policies)
{
    mr_config_copy *copy = &policies->active->copy;
    mr_error err;
    if (copy->has_changed && mr_config_copy_save(copy, policies->directory, &err) < 0)
        mr_note(policies->controller->log_error, NULL,
                "cannot keep a copy of the configuration: %s", err.text);
}

/* Takes ownership of `loaded`, and activates it if it passes a trial on the engine's jobs. */
static int try_activate(mr_policies *policies, mr_loaded_config *loaded, mr_error *err)
{
    int result = mr_policy_inputs_share(&policies->inputs, loaded->rules, err);
    if (result == 0)
        result = add_cluster(policies, loaded, loaded->rules, err);
    if (result == 0) {
        result = mr_reload(policies->engine, loaded->rules, policies->now, err);
        loaded->rules = NULL;
        policies->cluster_is_new = policies->has_cluster;
    }
    mr_loaded_config_free(result == 0 ? policies->active : loaded);
    if (result < 0)
        return -1;
    policies->active = loaded;
    policies->applied_hash = hash_cluster(&policies->cluster);
    policies->are_loaded = true;
    save_last_good(policies);
    return 0;
}

static bool restore_last_good(mr_policies *policies, mr_error *err)
{
    mr_loaded_config *good =
        mr_loaded_config_restore(policies->directory, policies->controller->log_info, err);
    return good && try_activate(policies, good, err) == 0;
}

static void fall_back(mr_policies *policies, const char *why)
{
    mr_log log_error = policies->controller->log_error;
    if (policies->active) {
        mr_note(log_error, NULL, "keeping the last good policies: %s", why);
        return;
    }
    mr_error err;
    if (restore_last_good(policies, &err)) {
        mr_note(log_error, NULL,
                "using the last good policies, from %s/" MR_CONFIG_COPY_FILE ": %s",
                policies->directory, why);
        return;
    }
    policies->are_loaded = false;
    mr_note(log_error, NULL, "no policies, so site factors stay as they are: %s", why);
    if (err.code != MR_ENOENT)
        mr_note(log_error, NULL, "the last good policies fail too: %s", err.text);
}

static void activate(mr_policies *policies, mr_loaded_config *loaded)
{
    mr_error err;
    if (try_activate(policies, loaded, &err) < 0)
        fall_back(policies, err.text);
    else
        mr_note(policies->controller->log_info, NULL, "loaded %s",
                mr_config_copy_get(&policies->active->copy, MR_PLUGIN_PARAMS));
}

void mr_policies_load(void *data)
{
    mr_policies *policies = data;
    bool lacks_queue = !policies->active || policies->candidate;
    mr_loaded_config_free(policies->candidate);
    policies->candidate = NULL;
    mr_error err;
    mr_loaded_config *loaded =
        mr_loaded_config_load(policies->params, policies->controller->log_info, &err);
    if (!loaded || mr_policy_inputs_share(&policies->inputs, loaded->rules, &err) < 0) {
        mr_loaded_config_free(loaded);
        fall_back(policies, err.text);
    } else if (lacks_inputs(policies, loaded->rules)) {
        mr_note(policies->controller->log_info, NULL,
                "the policies read %s, so they take effect at the next update",
                mr_needs_past_jobs(mr_rules_needs(loaded->rules)) ? "Slurm's accounting"
                                                                  : "the nodes");
        policies->candidate = loaded;
        policies->are_loaded = true;
    } else if (lacks_queue && mr_loaded_config_is_untried(loaded, policies->directory)) {
        policies->candidate = loaded;
        policies->are_loaded = true;
    } else {
        activate(policies, loaded);
    }
}

void mr_policies_grow(void *data)
{
    mr_policies *policies = data;
    mr_site_expect(policies->engine, policies->wanted_slots);
}

void mr_policies_unload(void *data)
{
    mr_policies *policies = data;
    mr_engine_free(policies->engine);
    mr_loaded_config_free(policies->active);
    mr_loaded_config_free(policies->candidate);
    mr_cluster_clear(&policies->cluster);
    mr_policy_inputs_clear(&policies->inputs);
    free(policies->params);
    free((void *)policies->points);
}

/* ---- Scoring -------------------------------------------------------------------------------- */

/* Returns false if there are no policies to score with. A candidate could pass a trial on a few
 * jobs by luck, and would then overwrite the last good policies. So those stay active until the
 * engine has the whole queue. */
static bool prepare(mr_policies *policies, bool has_whole_queue)
{
    mr_loaded_config *candidate = policies->candidate;
    mr_error err;
    if (candidate && !lacks_inputs(policies, candidate->rules) &&
        (has_whole_queue || !(policies->active || restore_last_good(policies, &err)))) {
        policies->candidate = NULL;
        activate(policies, candidate);
    }
    if (policies->active && policies->cluster_is_new && sync_cluster(policies, &err) < 0)
        mr_note(policies->controller->log_error, NULL,
                "policies see the cluster as it was before: %s", err.text);
    policies->cluster_is_new = false;
    return policies->active && !lacks_inputs(policies, mr_engine_rules(policies->engine));
}

static bool depend_on_other_jobs(const mr_policies *policies)
{
    const mr_scorer *scorer;
    for (size_t i = 0; (scorer = mr_rules_scorer(mr_engine_rules(policies->engine), i)); i++) {
        if (scorer->peer_field_count || mr_policy_has_update(mr_scorer_policy(scorer)))
            return true;
    }
    return false;
}

/* Logs the site factors that failed for some job, and returns whether there were any. */
static bool report_failures(const mr_policies *policies)
{
    bool any = false;
    const mr_factor_status *status;
    for (size_t i = 0; (status = mr_get_factor_status(policies->engine, i)); i++) {
        if (status->errors)
            mr_note(policies->controller->log_error, NULL,
                    "site factor '%s' fails for %zu job%s: %s", status->name, status->errors,
                    status->errors == 1 ? "" : "s", status->error);
        any |= status->errors > 0;
    }
    return any;
}

static void publish(mr_policies *policies, uint32_t slot, int64_t points)
{
    atomic_store_explicit(&policies->points[slot], mr_within_site_range(points),
                          memory_order_relaxed);
}

static void score_slots(mr_policies *policies, uint32_t from, uint32_t to, uint32_t run)
{
    int64_t sums[MR_BATCH_MAX];
    for (uint32_t first = from; first < to; first += run) {
        uint32_t count = MR_MIN(run, to - first);
        policies->reached = first;
        mr_site_score_run(policies->engine, first, count, sums);
        for (uint32_t i = 0; i < count; i++)
            publish(policies, first + i, sums[i]);
    }
}

void mr_policies_pass(void *data)
{
    mr_policies *policies = data;
    if (!policies->is_partial)
        mr_policy_inputs_renew_past(
            &policies->inputs, mr_engine_jobs(policies->engine), policies->now,
            policies->candidate ? policies->candidate : policies->active, policies->controller);
    if (!prepare(policies, !policies->is_partial) ||
        (policies->is_partial && depend_on_other_jobs(policies)))
        return;
    uint32_t run = mr_site_begin_pass(policies->engine, policies->now);
    uint32_t end = (uint32_t)MR_MIN(mr_site_end(policies->engine), policies->capacity);
    score_slots(policies, policies->slot, end, run);
    score_slots(policies, 0, policies->slot, run);
    if (!report_failures(policies))
        save_last_good(policies); /* A table may have been read again. */
}

void mr_policies_score_one(void *data)
{
    mr_policies *policies = data;
    if (prepare(policies, false) && !(policies->is_partial && depend_on_other_jobs(policies)))
        publish(policies, policies->slot,
                mr_site_score_one(policies->engine, policies->slot, policies->now));
}
