#include "sources/slurm/import/partitions.h"

#include "engine/multifactor/tres.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "sources/slurm/import/hostlist.h"
#include "util/array.h"
#include "util/comma_list.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { NODES, MAX_TIME, BILLING, PRIORITY, JOB_FACTOR, TIER };

static const char *const keys[MR_PARTITION_KEY_COUNT] = {
    "Nodes", "MaxTime", "TRESBillingWeights", "Priority", "PriorityJobFactor", "PriorityTier",
};

/* The old Priority, even a DEFAULT line's, overrides both of the keys that replaced it. */
static int read_level(const char *const *values, size_t key, uint32_t *level, mr_error *err)
{
    size_t used = values[PRIORITY] ? PRIORITY : key;
    int64_t number = *level;
    if (mr_slurm_conf_integer(keys[used], values[used], UINT16_MAX, &number, err) < 0)
        return -1;
    *level = (uint32_t)number;
    return 0;
}

static int read_rule(const char *const *values, mr_partition *rule, mr_error *err)
{
    size_t hosts;
    if (mr_count_hosts(mr_or_empty(values[NODES]), &hosts, err) < 0)
        return mr_fail_at(err, "%s", keys[NODES]);
    if (values[MAX_TIME] &&
        mr_parse_duration(values[MAX_TIME], MR_BARE_MINUTES, &rule->max_time, err) < 0)
        return mr_fail_at(err, "%s", keys[MAX_TIME]);
    rule->max_time = mr_whole_minutes(rule->max_time);
    rule->billing_weights = mr_or_empty(values[BILLING]);
    rule->tres = "";
    if (read_level(values, JOB_FACTOR, &rule->job_factor, err) < 0)
        return -1;
    return read_level(values, TIER, &rule->tier, err);
}

static bool is_printable(const char *text)
{
    while (*text) {
        uint32_t character = mr_utf8_next(&text);
        if (mr_is_control(character) || (character >= 0xFFFD && character <= 0xFFFF))
            return false;
    }
    return true;
}

static void note_ignored_keys(const mr_cluster *cluster, const mr_pair *pairs, size_t count,
                              const char *const *values)
{
    for (size_t i = 1; i < count; i++) {
        const char *key = pairs[i].name;
        bool replaces = mr_same_word(key, keys[JOB_FACTOR]) || mr_same_word(key, keys[TIER]);
        if (replaces && values[PRIORITY])
            MR_CLUSTER_WARN(
                cluster,
                "partition '%s': left out %s, since in Slurm the older Priority overrides it",
                mr_excerpt(pairs->value).text, key);
        else if (!replaces && strcasestr(key, keys[PRIORITY]) && !mr_same_word(key, keys[PRIORITY]))
            MR_CLUSTER_WARN(cluster, "partition '%s': left out %s, which is unknown",
                            mr_excerpt(pairs->value).text, mr_excerpt(key).text);
    }
}

int mr_add_partition_line(mr_partition_lines *lines, const mr_pair *pairs, size_t count,
                          mr_error *err)
{
    mr_cluster *cluster = lines->cluster;
    const char *own[MR_PARTITION_KEY_COUNT];
    memcpy(own, lines->defaults, sizeof own);
    const char **values = mr_same_word(pairs->value, "DEFAULT") ? lines->defaults : own;
    mr_slurm_partition partition = {.rule = mr_partition_defaults()};
    partition.rule.name = pairs->value;
    if (mr_pick_values(pairs, count, keys, MR_COUNT(keys), values, &cluster->texts, err) < 0 ||
        read_rule(values, &partition.rule, err) < 0)
        return -1;
    note_ignored_keys(cluster, pairs, count, values);
    if (values == lines->defaults)
        return 0;
    if (!is_printable(pairs->value) || !is_printable(partition.rule.billing_weights))
        return mr_fail(err, MR_EINVAL, "partition '%s' has characters that cannot be shown",
                       mr_excerpt(pairs->value).text);
    if (MR_RESERVE(lines->nodes, lines->capacity, cluster->partition_count + 1, err) < 0)
        return -1;
    lines->nodes[cluster->partition_count] = mr_or_empty(values[NODES]);
    return mr_cluster_add_partition(cluster, &partition, err);
}

/* ---- What partitions hold ----------------------------------------------------------------- */

static size_t prefix_length(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

/* Licences belong to no node, so every partition holds all of them. */
static void put_tracked(mr_buffer *out, const mr_inventory *inventory, const char *tracked,
                        const char *licenses)
{
    MR_FOR_EACH_ITEM (name, tracked) {
        double amount = 0;
        size_t skip;
        if ((skip = prefix_length(name.start, "gres/")))
            amount = mr_selected_gres(inventory, name.start + skip, name.length - skip);
        else if ((skip = prefix_length(name.start, "license/")))
            amount = mr_count_in_list(licenses, name.start + skip, name.length - skip);
        if (amount > 0)
            mr_put_format(out, ",%.*s=%.0f", (int)name.length, name.start, amount);
    }
}

static int put_resources(mr_buffer *out, const mr_cluster *cluster, const mr_partition *rule,
                         const mr_node_selection *selection, const char *others, mr_error *err)
{
    mr_resources held = {(double)selection->cpus, (double)selection->memory,
                         (double)selection->nodes,
                         mr_tres_find(others, "gres/gpu", strlen("gres/gpu"), 0), others};
    mr_tres_weights weights;
    if (mr_tres_parse_weights(rule->billing_weights, &weights, err) < 0)
        return -1;
    double billing = floor(mr_tres_bill(&held, &weights, cluster->settings.flags & MR_MAX_TRES));
    free(weights.items);
    bool in_gib = selection->memory % 1024 == 0;
    if (selection->nodes)
        mr_put_format(out, "cpu=%" PRId64 ",mem=%" PRId64 "%c,node=%" PRId64, selection->cpus,
                      in_gib ? selection->memory / 1024 : selection->memory, in_gib ? 'G' : 'M',
                      selection->nodes);
    if (billing > 0)
        mr_put_format(out, ",billing=%.0f", billing);
    mr_put(out, others);
    return mr_buffer_flush(out, err);
}

static int set_resources(mr_cluster *cluster, mr_partition *rule,
                         const mr_node_selection *selection, mr_buffer *others, mr_error *err)
{
    mr_buffer text = {0};
    int status = put_resources(&text, cluster, rule, selection, mr_buffer_text(others), err);
    rule->tres = mr_buffer_text(&text);
    rule->tres += *rule->tres == ','; /* Without nodes it still holds licences. */
    if (status < 0 || mr_buffer_flush(others, err) < 0 ||
        mr_cluster_keep(cluster, &rule->tres, err) < 0) {
        rule->tres = "";
        status = -1;
    }
    mr_buffer_clear(&text);
    return status;
}

int mr_sum_partitions(const mr_partition_lines *lines, mr_inventory *inventory, const char *tracked,
                      const char *licenses, mr_error *err)
{
    mr_cluster *cluster = lines->cluster;
    if (!is_printable(tracked))
        return mr_fail(err, MR_EINVAL, "AccountingStorageTRES has characters that cannot be shown");
    for (size_t i = 0; i < cluster->partition_count; i++) {
        mr_partition *rule = &cluster->partitions[i].rule;
        mr_node_selection selection;
        mr_buffer others = {0};
        int status = mr_select_nodes(inventory, lines->nodes[i], &selection, err);
        if (status == 0) {
            put_tracked(&others, inventory, tracked, licenses);
            status = set_resources(cluster, rule, &selection, &others, err);
        }
        mr_buffer_clear(&others);
        if (status < 0)
            return mr_fail_at(err, "partition '%s'", mr_excerpt(rule->name).text);
        if (selection.unknown)
            MR_CLUSTER_WARN(
                cluster,
                "partition '%s': left out of its tres %zu node%s that no NodeName defines, "
                "from '%s' on; slurmctld needs them all",
                mr_excerpt(rule->name).text, selection.unknown, selection.unknown == 1 ? "" : "s",
                mr_excerpt(selection.first_unknown).text);
    }
    return 0;
}
