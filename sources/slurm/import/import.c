#include "sources/slurm/import/import.h"

#include "engine/multifactor/tres.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "sources/slurm/import/conf_file.h"
#include "sources/slurm/import/partitions.h"
#include "sources/slurm/jobs/job.h"
#include "util/comma_list.h"

#include <stdlib.h>
#include <strings.h>

/* Settings that are handled once the whole file is read. Those that the import leaves out come
 * first. */
enum { PREEMPT, RESET, SITE_PLUGIN, PARAMETERS, MAX_NODES, LEFT_OUT };
enum { TYPE = LEFT_OUT, STORAGE, FLAGS, TRACKED, LICENSES, SITE_PARAMETERS, KEY_COUNT };

static const char *const keys[KEY_COUNT] = {
    "PreemptType",
    "PriorityUsageResetPeriod",
    "PrioritySiteFactorPlugin",
    "PriorityParameters",
    "MaxNodeCount",
    "PriorityType",
    "AccountingStorageType",
    "PriorityFlags",
    "AccountingStorageTRES",
    "Licenses",
    "PrioritySiteFactorParameters",
};

static const char *const consequences[LEFT_OUT] = {
    [PREEMPT] = "a job that may preempt can go first, whatever its priority",
    [RESET] = "moonrank lets usage decay, but never resets it",
    [SITE_PLUGIN] = "write what the plugin does under site_factors",
    [PARAMETERS] = "they are for Slurm's priority plugin",
    [MAX_NODES] = "before 23.02 Slurm divides job size by it, not by cluster.nodes",
};

typedef struct {
    mr_cluster *cluster;
    const char *values[KEY_COUNT];
    mr_inventory inventory;
    mr_partition_lines partitions;
    bool has_priority_key;
} importer;

static bool begins_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool is_deferred(const char *key)
{
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (mr_same_word(key, keys[i]))
            return true;
    }
    return false;
}

/* Reads a setting through the table for `scontrol show config`, which prints numbers plainly. */
static int read_setting(mr_cluster *cluster, const mr_pair *pair, mr_error *err)
{
    const char *key = pair->name;
    bool dampens = mr_same_word(key, "FairShareDampeningFactor");
    if ((!dampens && !begins_with(key, "Priority")) || is_deferred(key))
        return 0;
    bool is_number =
        dampens || (begins_with(key, "PriorityWeight") && !mr_same_word(key, "PriorityWeightTRES"));
    int64_t number = 0;
    if (is_number &&
        mr_slurm_conf_integer(mr_excerpt(key).text, pair->value, UINT32_MAX, &number, err) < 0)
        return -1;
    mr_short_text plain = mr_format_integer(number);
    int known = mr_take_slurm_setting(cluster, key, is_number ? plain.text : pair->value, err);
    if (known == 0)
        MR_CLUSTER_WARN(cluster, "left out %s, which is unknown", mr_excerpt(key).text);
    return known < 0 ? -1 : 0;
}

/* NodeName, NodeSet and PartitionName own the rest of their line. The last of a repeated setting
 * wins. */
static int read_line(void *data, const mr_pair *pairs, size_t count, mr_error *err)
{
    importer *state = data;
    for (; count; pairs++, count--) {
        if (mr_same_word(pairs->name, "NodeName"))
            return mr_add_node_line(&state->inventory, pairs, count, err);
        if (mr_same_word(pairs->name, "NodeSet"))
            return mr_add_node_set(&state->inventory, pairs, count, err);
        if (mr_same_word(pairs->name, "PartitionName"))
            return mr_add_partition_line(&state->partitions, pairs, count, err);
        state->has_priority_key |= begins_with(pairs->name, "Priority");
        if (read_setting(state->cluster, pairs, err) < 0 ||
            mr_pick_values(pairs, 1, keys, KEY_COUNT, state->values, &state->cluster->texts, err) <
                0)
            return -1;
    }
    return 0;
}

static void note_left_out(const importer *state)
{
    const mr_cluster *cluster = state->cluster;
    if (strcasestr(mr_or_empty(state->values[STORAGE]), "slurmdbd"))
        MR_CLUSTER_WARN(
            cluster, "left out accounts and QOS, which are in Slurm's database: add them, or use a "
                     "Slurm source");
    else
        MR_CLUSTER_WARN(
            cluster, "without slurmdbd Slurm has no accounts, QOS, fair share or age factor; the "
                     "weights are as written");
    for (size_t i = 0; i < LEFT_OUT; i++) {
        if (mr_slurm_plugin_name(state->values[i]))
            MR_CLUSTER_WARN(cluster, "left out %s=%s: %s", keys[i],
                            mr_excerpt(state->values[i]).text, consequences[i]);
    }
}

static void apply_type(mr_cluster *cluster, const char *type)
{
    if (!type) {
        MR_CLUSTER_WARN(cluster,
                        "PriorityType is not set: the weights count only from Slurm 23.11, where "
                        "priority/multifactor is the default");
    } else if (!strcasestr(type, "multifactor")) {
        MR_CLUSTER_WARN(cluster, "left out all weights, since PriorityType is %s",
                        mr_excerpt(type).text);
        memset(cluster->settings.weights, 0, sizeof cluster->settings.weights);
        cluster->settings.tres_weights = NULL;
    }
}

/* No partition holds a resource that is not tracked, so its weight would do nothing. */
static int note_untracked(const mr_cluster *cluster, const char *tracked, mr_error *err)
{
    mr_tres_weights weights;
    if (mr_tres_parse_weights(mr_or_empty(cluster->settings.tres_weights), &weights, err) < 0)
        return -1;
    for (size_t i = 0; i < weights.count; i++) {
        const mr_tres *weight = &weights.items[i];
        if ((begins_with(weight->name, "gres/") || begins_with(weight->name, "license/")) &&
            !mr_list_has_any_case(tracked, weight->name, weight->length))
            MR_CLUSTER_WARN(cluster,
                            "left out %.*s from each partition's tres: it has a weight, but "
                            "AccountingStorageTRES lacks it, so slurmctld would not start",
                            (int)MR_MIN(weight->length, 60), weight->name);
    }
    free(weights.items);
    return 0;
}

/* Rejects now what `moonrank check` would reject in the result. */
static int check_rules(const mr_cluster *cluster, mr_error *err)
{
    mr_rules *rules = mr_cluster_new_rules(cluster, err);
    int status = rules ? 0 : -1;
    mr_rules_free(rules);
    return status;
}

static int finish(importer *state, mr_error *err)
{
    mr_cluster *cluster = state->cluster;
    mr_settings *settings = &cluster->settings;
    if (!state->has_priority_key && !state->inventory.names.count && !cluster->partition_count)
        return mr_fail(err, MR_EINVAL,
                       "it has no priority settings, nodes or partitions: expected a slurm.conf");
    note_left_out(state);
    apply_type(cluster, state->values[TYPE]);
    settings->calc_period = mr_whole_minutes(settings->calc_period);
    settings->max_age = mr_whole_minutes(settings->max_age);
    settings->decay_half_life = mr_whole_minutes(settings->decay_half_life);
    settings->cluster_nodes = (int64_t)state->inventory.names.count;
    settings->cluster_cpus = state->inventory.cpus;
    if (settings->cluster_cpus > UINT32_MAX)
        return mr_fail(err, MR_ELIMIT, "the nodes have more CPUs than the limit, %u", UINT32_MAX);
    const char *tracked = mr_or_empty(state->values[TRACKED]);
    if (note_untracked(cluster, tracked, err) < 0 ||
        mr_take_slurm_setting(cluster, keys[FLAGS], mr_or_empty(state->values[FLAGS]), err) < 0 ||
        mr_sum_partitions(&state->partitions, &state->inventory, tracked,
                          mr_or_empty(state->values[LICENSES]), err) < 0)
        return -1;
    return check_rules(cluster, err);
}

int mr_import_slurm_conf(mr_cluster *cluster, mr_input *input, const char *dir, mr_error *err)
{
    importer state = {.cluster = cluster, .partitions.cluster = cluster};
    mr_slurm_conf_reader reader = {read_line, &state, dir, cluster->log, cluster->log_data};
    cluster->settings = mr_settings_defaults();
    int status = mr_read_slurm_conf(input, &reader, err);
    if (status == 0 && finish(&state, err) < 0)
        status = mr_fail_at(err, "%s", mr_input_name(input));
    mr_inventory_clear(&state.inventory);
    free(state.partitions.nodes);
    return status;
}
