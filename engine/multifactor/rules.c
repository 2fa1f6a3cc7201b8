/* Stores and checks the rules. The factors are computed from them in builtin.c and shares.c. */
#include "engine/fairshare/assoc_tree.h"
#include "engine/multifactor/rules_internal.h"
#include "util/array.h"

#include <inttypes.h>
#include <stdlib.h>

#define ALL_FLAGS            (2U * MR_MAX_TRES - 1)
#define LARGEST_USAGE_FACTOR 1e9

const char *mr_builtin_name(mr_builtin factor)
{
    static const char *const names[MR_BUILTIN_COUNT] = {
        "age", "assoc", "fairshare", "job_size", "partition", "qos", "tres",
    };
    return (unsigned)factor < MR_BUILTIN_COUNT ? names[factor] : "";
}

mr_rules *mr_rules_new(mr_error *err)
{
    mr_rules *rules = calloc(1, sizeof *rules);
    if (!rules || !(rules->shares = mr_tree_new()) ||
        !(rules->partitions = calloc(1, sizeof *rules->partitions)) ||
        !(rules->qos = calloc(1, sizeof *rules->qos))) {
        mr_rules_free(rules);
        mr_fail_memory(err);
        return NULL;
    }
    rules->partition_capacity = rules->qos_capacity = 1;
    rules->settings = mr_settings_defaults();
    rules->settings.tres_weights = "";
    mr_partition *unknown = &rules->partitions[0].given;
    *unknown = mr_partition_defaults();
    unknown->name = unknown->tres = unknown->billing_weights = "";
    rules->qos[0].given = mr_qos_defaults();
    return rules;
}

void mr_rules_free(mr_rules *rules)
{
    if (!rules)
        return;
    mr_factors_clear(&rules->factors);
    mr_tree_free(rules->shares);
    for (size_t i = 0; i < rules->partition_capacity; i++) {
        free(rules->partitions[i].billing.items);
        free(rules->partitions[i].totals);
    }
    free(rules->partitions);
    free(rules->qos);
    free(rules->queues);
    mr_symbols_clear(&rules->queue_names);
    free(rules->tres_weights.items);
    mr_symbols_clear(&rules->partition_names);
    mr_symbols_clear(&rules->qos_names);
    mr_symbols_clear(&rules->texts);
    free(rules);
}

static uint32_t index_of(const mr_symbols *names, const char *name)
{
    uint32_t symbol = mr_symbols_find(names, name);
    return symbol == MR_NONE ? 0 : symbol;
}

static int check_least(const char *field, int64_t value, int64_t least, mr_error *err)
{
    if (value >= least)
        return 0;
    return mr_fail(err, MR_EINVAL, "%s is %" PRId64 ": expected %" PRId64 " or more", field, value,
                   least);
}

/* ---- Settings ----------------------------------------------------------------------------- */

static int check_settings(const mr_settings *settings, mr_error *err)
{
    if (check_least("calc_period", settings->calc_period, 1, err) < 0 ||
        check_least("max_age", settings->max_age, 0, err) < 0 ||
        check_least("decay_half_life", settings->decay_half_life, 0, err) < 0 ||
        check_least("dampening", settings->dampening, 1, err) < 0 ||
        check_least("cluster_nodes", settings->cluster_nodes, 0, err) < 0 ||
        check_least("cluster_cpus", settings->cluster_cpus, 0, err) < 0)
        return -1;
    if ((unsigned)settings->fairshare > MR_DEPTH_OBLIVIOUS)
        return mr_fail(err, MR_EINVAL,
                       "fairshare is %d: expected MR_FAIR_TREE, MR_CLASSIC or MR_DEPTH_OBLIVIOUS",
                       (int)settings->fairshare);
    if (settings->flags & ~ALL_FLAGS)
        return mr_fail(err, MR_EINVAL, "flags has the unknown bits 0x%" PRIx32,
                       settings->flags & ~ALL_FLAGS);
    return 0;
}

int mr_rules_set_settings(mr_rules *rules, const mr_settings *settings, mr_error *err)
{
    mr_settings ours = mr_settings_defaults();
    mr_tres_weights weights;
    if (mr_adopt(&ours, settings, "mr_settings", err) < 0 || check_settings(&ours, err) < 0 ||
        mr_symbols_keep(&rules->texts, &ours.tres_weights, err) == MR_NONE)
        return -1;
    if (mr_tres_parse_weights(ours.tres_weights, &weights, err) < 0)
        return mr_fail_at(err, "tres_weights");
    if (ours.fairshare != rules->settings.fairshare || ours.dampening != rules->settings.dampening)
        mr_tree_forget_stated(rules->shares);
    free(rules->tres_weights.items);
    rules->tres_weights = weights;
    rules->settings = ours;
    rules->finalized = false;
    return 0;
}

const mr_settings *mr_rules_settings(const mr_rules *rules)
{
    return &rules->settings;
}

/* ---- Partitions --------------------------------------------------------------------------- */

static int prepare_partition(mr_rules *rules, mr_partition *partition, mr_tres_weights *billing,
                             mr_error *err)
{
    if (strchr(partition->name, ','))
        return mr_fail(err, MR_EINVAL, "a name cannot hold a comma: set each partition alone");
    if (check_least("max_time", partition->max_time, 0, err) < 0 ||
        mr_symbols_keep(&rules->texts, &partition->tres, err) == MR_NONE ||
        mr_symbols_keep(&rules->texts, &partition->billing_weights, err) == MR_NONE)
        return -1;
    if (mr_tres_check(partition->tres, err) < 0)
        return mr_fail_at(err, "tres");
    if (mr_tres_parse_weights(partition->billing_weights, billing, err) < 0)
        return mr_fail_at(err, "billing_weights");
    return 0;
}

int mr_rules_set_partition(mr_rules *rules, const mr_partition *partition, mr_error *err)
{
    mr_partition ours = mr_partition_defaults();
    mr_tres_weights billing;
    if (mr_adopt(&ours, partition, "mr_partition", err) < 0)
        return -1;
    if (!*mr_or_empty(ours.name))
        return mr_fail(err, MR_EINVAL, "a partition needs a name");
    if (rules->partition_names.count == MR_PARTITIONS_MAX && !mr_rules_partition(rules, ours.name))
        return mr_fail(err, MR_ELIMIT, "there are more partitions than the limit of %d",
                       MR_PARTITIONS_MAX);
    size_t needed = mr_symbols_end(&rules->partition_names) + 1;
    if (MR_RESERVE(rules->partitions, rules->partition_capacity, needed, err) < 0)
        return -1;
    if (prepare_partition(rules, &ours, &billing, err) < 0)
        return mr_fail_at(err, "partition '%s'", ours.name);
    uint32_t index = mr_symbols_keep(&rules->partition_names, &ours.name, err);
    if (index == MR_NONE) {
        free(billing.items);
        return -1;
    }
    mr_partition_entry *entry = &rules->partitions[index];
    free(entry->billing.items);
    entry->billing = billing;
    entry->given = ours;
    rules->finalized = false;
    return 0;
}

const mr_partition *mr_rules_partition(const mr_rules *rules, const char *name)
{
    uint32_t index = mr_rules_partition_index(rules, name);
    return index ? mr_rules_partition_at(rules, index) : NULL;
}

uint32_t mr_rules_partition_index(const mr_rules *rules, const char *name)
{
    return index_of(&rules->partition_names, name);
}

uint32_t mr_rules_partition_count(const mr_rules *rules)
{
    return (uint32_t)mr_symbols_end(&rules->partition_names);
}

const mr_partition *mr_rules_partition_at(const mr_rules *rules, uint32_t index)
{
    return &rules->partitions[index].given;
}

/* ---- QOS ---------------------------------------------------------------------------------- */

int mr_rules_set_qos(mr_rules *rules, const mr_qos *qos, mr_error *err)
{
    mr_qos ours = mr_qos_defaults();
    if (mr_adopt(&ours, qos, "mr_qos", err) < 0)
        return -1;
    if (!*mr_or_empty(ours.name))
        return mr_fail(err, MR_EINVAL, "a QOS needs a name");
    if (!(ours.usage_factor >= 0 && ours.usage_factor <= LARGEST_USAGE_FACTOR))
        return mr_fail(err, MR_EINVAL, "QOS '%s': usage_factor is %g: expected 0 to %g", ours.name,
                       ours.usage_factor, LARGEST_USAGE_FACTOR);
    if (MR_RESERVE(rules->qos, rules->qos_capacity, mr_symbols_end(&rules->qos_names) + 1, err) < 0)
        return -1;
    uint32_t index = mr_symbols_keep(&rules->qos_names, &ours.name, err);
    if (index == MR_NONE)
        return -1;
    rules->qos[index].given = ours;
    rules->finalized = false;
    return 0;
}

const mr_qos *mr_rules_qos(const mr_rules *rules, const char *name)
{
    uint32_t index = mr_rules_qos_index(rules, name);
    return index ? &rules->qos[index].given : NULL;
}

uint32_t mr_rules_qos_index(const mr_rules *rules, const char *name)
{
    return index_of(&rules->qos_names, name);
}

uint32_t mr_rules_qos_count(const mr_rules *rules)
{
    return (uint32_t)mr_symbols_end(&rules->qos_names);
}

/* ---- The share tree, and the whole -------------------------------------------------------- */

int mr_rules_set_association(mr_rules *rules, const mr_association *association, mr_error *err)
{
    mr_association ours = mr_association_defaults();
    if (mr_adopt(&ours, association, "mr_association", err) < 0 ||
        mr_tree_set(rules->shares, &ours, err) < 0)
        return -1;
    rules->finalized = false;
    return 0;
}

const mr_association *mr_rules_association(const mr_rules *rules, const char *account,
                                           const char *user, const char *partition)
{
    uint32_t index = mr_tree_index(rules->shares, account, user, partition);
    return index ? &rules->shares->given[index] : NULL;
}

int mr_rules_finalize(mr_rules *rules, mr_error *err)
{
    if (rules->finalized)
        return 0;
    if (mr_derive_factors(rules, err) < 0 ||
        mr_tree_finalize(rules->shares, &rules->settings, err) < 0)
        return -1;
    rules->finalized = true;
    return 0;
}

mr_shares *mr_rules_shares(const mr_rules *rules)
{
    return rules->shares;
}

mr_factors *mr_rules_factors(mr_rules *rules)
{
    return &rules->factors;
}
