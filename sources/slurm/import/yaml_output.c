/* Writes a cluster's settings and partitions in the layout of docs/reference/configuration.md. */
#include "sources/slurm/import/import.h"

#include "conf/flags.h"
#include "formats/values/scan.h"
#include "formats/values/units.h"

#include <inttypes.h>

/* Returns whether every YAML parser reads `text`, unquoted, as that same string. */
static bool needs_no_quotes(const char *text)
{
    bool truth;
    if (!mr_is_letter(*text) || mr_same_word(text, "null") ||
        mr_parse_boolean(text, &truth, NULL) == 0)
        return false;
    for (; *text; text++) {
        if (!mr_is_letter(*text) && !mr_is_digit(*text) && !strchr("_-.,=/", *text) &&
            !(*text == ':' && text[1]))
            return false;
    }
    return true;
}

/* Writes "key: text", or nothing if the string is empty. */
static void put_text(mr_buffer *out, const char *key, const char *text)
{
    if (!*mr_or_empty(text))
        return;
    if (needs_no_quotes(text)) {
        mr_put_format(out, "%s: %s\n", key, text);
        return;
    }
    mr_put_format(out, "%s: '", key);
    for (; *text; text++)
        mr_put_repeated(out, *text, *text == '\'' ? 2 : 1);
    mr_put(out, "'\n");
}

static void put_duration(mr_buffer *out, const char *key, mr_time seconds)
{
    mr_put_format(out, "%s: %s\n", key, mr_format_duration(seconds).text);
}

/* NO_NORMAL_ALL comes before its parts in the table, and so stands for them. */
static void put_flags(mr_buffer *out, uint32_t flags)
{
    if (!flags)
        return;
    mr_put(out, "  flags: [");
    for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++) {
        if (!flag->flags || (flags & flag->flags) != flag->flags)
            continue;
        flags &= ~flag->flags;
        mr_put_format(out, "%s%s", flag->name, flags ? ", " : "]\n");
    }
}

static void put_settings(mr_buffer *out, const mr_settings *settings)
{
    mr_put(out, "\npriority:\n");
    put_duration(out, "  calc_period", settings->calc_period);
    put_duration(out, "  max_age", settings->max_age);
    put_duration(out, "  decay_half_life", settings->decay_half_life);
    put_text(out, "  fairshare", mr_fairshare_names[settings->fairshare]);
    mr_put_format(out, "  dampening: %" PRIu32 "\n  favor_small: %s\n", settings->dampening,
                  settings->favor_small ? "true" : "false");
    put_flags(out, settings->flags);
    mr_put(out, "  weights:\n");
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        mr_put_format(out, "    %s: %" PRIu32 "\n", mr_builtin_name(factor),
                      settings->weights[factor]);
    put_text(out, "  tres_weights", settings->tres_weights);
    mr_put_format(out, "\ncluster:\n  nodes: %" PRId64 "\n  cpus: %" PRId64 "\n",
                  settings->cluster_nodes, settings->cluster_cpus);
}

void mr_put_cluster_yaml(mr_buffer *out, const mr_cluster *cluster)
{
    mr_put(out, "version: 1\n");
    put_settings(out, &cluster->settings);
    if (cluster->partition_count)
        mr_put(out, "\npartitions:\n");
    for (size_t i = 0; i < cluster->partition_count; i++) {
        const mr_partition *rule = &cluster->partitions[i].rule;
        put_text(out, "  - name", rule->name);
        mr_put_format(out, "    job_factor: %" PRIu32 "\n    tier: %" PRIu32 "\n", rule->job_factor,
                      rule->tier);
        put_duration(out, "    max_time", rule->max_time);
        put_text(out, "    tres", rule->tres);
        put_text(out, "    billing_weights", rule->billing_weights);
    }
}
