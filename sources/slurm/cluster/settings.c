/* Reads Slurm's priority settings from `scontrol show config` and, where that is ambiguous,
 * slurm.conf. */
#include "sources/slurm/cluster/cluster.h"

#include "conf/flags.h"
#include "engine/multifactor/tres.h"
#include "formats/values/scan.h"
#include "formats/values/units.h"
#include "sources/slurm/import/conf_file.h"
#include "util/comma_list.h"

#include <strings.h>

#define NO_NORMAL_ALL                                                                              \
    (MR_NO_NORMAL_ASSOC | MR_NO_NORMAL_PART | MR_NO_NORMAL_QOS | MR_NO_NORMAL_TRES)

/* Before this release job size divides by MaxNodeCount, not by the nodes that exist. */
#define COUNTS_ACTIVE_NODES 2302

typedef enum {
    STRING,
    TRES_WEIGHTS,
    DURATION,
    BOOLEAN,
    COUNT_64,
    COUNT_32,
    FLAGS,
    RELEASE,
    ALLOC_UNIT,  /* From SelectType and SelectTypeParameters, in either order. */
    USES_PLUGIN, /* True for priority/multifactor or accounting_storage/slurmdbd. */
    LISTS_JOBS,
} setting_type;

typedef struct {
    const char *key;
    setting_type type;
    size_t offset;
    bool needed; /* The setting must be present under priority/multifactor. */
} setting;

static void read_flags(const mr_cluster *cluster, mr_settings *settings, const char *value)
{
    MR_FOR_EACH_WORD (name, value) {
        const mr_priority_flag *flag = mr_find_priority_flag(name.start, name.length);
        if (!flag) {
            MR_CLUSTER_WARN(cluster, "PriorityFlags has %.*s, which is unknown",
                            (int)MR_MIN(name.length, 40), mr_excerpt(name.start).text);
            continue;
        }
        if (flag->ignored)
            MR_CLUSTER_WARN(cluster, "PriorityFlags has %s, but %s", flag->name, flag->ignored);
        settings->flags |= flag->flags;
        settings->fairshare = MR_MAX(settings->fairshare, flag->fairshare);
    }
}

static int read_release(const char *value, int *release, mr_error *err)
{
    const char *rest = value;
    int64_t year;
    int64_t month;
    if (mr_scan_digits(&rest, &year) != 2 || !mr_scan_char(&rest, '.') ||
        mr_scan_digits(&rest, &month) != 2)
        return mr_reject_value(err, value, "a release: expected one such as 22.05.8");
    *release = (int)(year * 100 + month);
    return 0;
}

static int parse(mr_cluster *cluster, setting_type type, void *field, const char *value,
                 mr_error *err)
{
    int64_t number;
    if (type == TRES_WEIGHTS && mr_tres_check_weights(value, err) < 0)
        return -1;
    switch (type) {
    case STRING:
    case TRES_WEIGHTS:
        *(const char **)field = value;
        return mr_cluster_keep(cluster, field, err);
    case DURATION:
        return mr_parse_duration(value, MR_BARE_MINUTES, field, err);
    case BOOLEAN:
        return mr_parse_boolean(value, field, err);
    case RELEASE:
        return read_release(value, field, err);
    case COUNT_64:
        return mr_parse_integer_in(value, 0, UINT32_MAX, field, err);
    case COUNT_32:
        if (mr_parse_integer_in(value, 0, UINT32_MAX, &number, err) < 0)
            return -1;
        *(uint32_t *)field = (uint32_t)number;
        break;
    case FLAGS:
        read_flags(cluster, field, value);
        break;
    case ALLOC_UNIT:
        cluster->alloc_unit = MR_MAX(cluster->alloc_unit, mr_alloc_unit_named(value));
        break;
    case USES_PLUGIN:
        *(bool *)field = strstr(value, "/multifactor") || strstr(value, "/slurmdbd");
        break;
    case LISTS_JOBS:
        *(bool *)field = strcasestr(value, "jobs") != NULL;
        break;
    }
    return 0;
}

#define AT(member)     offsetof(mr_cluster, member)
#define WEIGHT(factor) AT(settings.weights[factor])

static const setting known[] = {
    {"PriorityType", USES_PLUGIN, AT(is_multifactor), true},
    {"AccountingStorageType", USES_PLUGIN, AT(has_dbd), false},
    {"ClusterName", STRING, AT(name), false},
    {"SLURM_CONF", STRING, AT(conf_path), false},
    {"StateSaveLocation", STRING, AT(state_directory), false},
    {"PrioritySiteFactorPlugin", STRING, AT(site_plugin), false},
    {"PrivateData", LISTS_JOBS, AT(has_private_jobs), false},
    {"SLURM_VERSION", RELEASE, AT(release), false},
    {"MaxNodeCount", COUNT_64, AT(settings.cluster_nodes), false},
    {"SelectType", ALLOC_UNIT, AT(alloc_unit), false},
    {"SelectTypeParameters", ALLOC_UNIT, AT(alloc_unit), false},
    {"FairShareDampeningFactor", COUNT_32, AT(settings.dampening), false},
    {"PreemptType", STRING, AT(preempt_type), false},
    {"SchedulerParameters", STRING, AT(scheduler_parameters), false},
    {"SlurmUser", STRING, AT(slurm_user), false},
    {"SlurmctldParameters", STRING, AT(controller_parameters), false},
    {"PriorityCalcPeriod", DURATION, AT(settings.calc_period), true},
    {"PriorityDecayHalfLife", DURATION, AT(settings.decay_half_life), true},
    {"PriorityFavorSmall", BOOLEAN, AT(settings.favor_small), true},
    {"PriorityFlags", FLAGS, AT(settings), true},
    {"PriorityMaxAge", DURATION, AT(settings.max_age), true},
    {"PriorityWeightAge", COUNT_32, WEIGHT(MR_AGE), true},
    {"PriorityWeightAssoc", COUNT_32, WEIGHT(MR_ASSOC), false},
    {"PriorityWeightFairShare", COUNT_32, WEIGHT(MR_FAIRSHARE), true},
    {"PriorityWeightJobSize", COUNT_32, WEIGHT(MR_JOB_SIZE), true},
    {"PriorityWeightPartition", COUNT_32, WEIGHT(MR_PARTITION), true},
    {"PriorityWeightQOS", COUNT_32, WEIGHT(MR_QOS), true},
    {"PriorityWeightTRES", TRES_WEIGHTS, AT(settings.tres_weights), true},
};

static const setting *find_setting(const char *key)
{
    for (size_t i = 0; i < MR_COUNT(known); i++) {
        if (mr_same_word(key, known[i].key))
            return &known[i];
    }
    return NULL;
}

static int read_value(mr_cluster *cluster, const setting *entry, const char *value, mr_error *err)
{
    if (parse(cluster, entry->type, (char *)cluster + entry->offset, value, err) < 0)
        return mr_fail_at(err, "%s", entry->key);
    return 0;
}

int mr_take_slurm_setting(mr_cluster *cluster, const char *key, const char *value, mr_error *err)
{
    const setting *entry = find_setting(key);
    if (!entry)
        return 0;
    return read_value(cluster, entry, value, err) < 0 ? -1 : 1;
}

static int read_line(mr_cluster *cluster, char *line, bool *seen, mr_error *err)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return 0; /* A heading. */
    *equals = '\0';
    const char *key = mr_trim(line);
    const char *value = mr_trim(equals + 1);
    const setting *entry = find_setting(key);
    if (!entry)
        return 0;
    seen[entry - known] = true;
    return read_value(cluster, entry, strcmp(value, "(null)") ? value : "", err);
}

static int read_lines(mr_cluster *cluster, mr_input *input, mr_error *err)
{
    bool seen[MR_COUNT(known)] = {0};
    char *line;
    int status;
    while ((status = mr_input_line(input, &line, NULL, err)) > 0) {
        if (read_line(cluster, line, seen, err) < 0)
            return mr_fail_at(err, "%s:%zu", mr_input_name(input), mr_input_line_number(input));
    }
    for (size_t i = 0; i < MR_COUNT(known) && status == 0 && cluster->is_multifactor; i++) {
        if (known[i].needed && !seen[i])
            return mr_fail(err, MR_EINVAL,
                           "%s: %s is missing: expected the whole output of `scontrol show config`",
                           mr_input_name(input), known[i].key);
    }
    return status;
}

/* Slurm prints some settings that it does not act on. */
static void drop_unused(mr_cluster *cluster)
{
    mr_settings *settings = &cluster->settings;
    if (cluster->release >= COUNTS_ACTIVE_NODES)
        settings->cluster_nodes = 0;
    if (!cluster->is_multifactor) {
        MR_CLUSTER_WARN(cluster,
                        "Slurm does not use priority/multifactor, so all built-in weights are 0");
        memset(settings->weights, 0, sizeof settings->weights);
        settings->tres_weights = NULL;
    }
    if (!cluster->has_dbd)
        settings->weights[MR_AGE] = settings->weights[MR_FAIRSHARE] = 0;
}

int mr_read_slurm_config(mr_cluster *cluster, mr_input *input, mr_error *err)
{
    cluster->settings = mr_settings_defaults();
    cluster->is_multifactor = cluster->has_dbd = true;
    int status = read_lines(cluster, input, err);
    if (status == 0)
        drop_unused(cluster);
    return status;
}

mr_alloc_unit mr_alloc_unit_named(const char *text)
{
    if (strcasestr(text, "select/linear"))
        return MR_ALLOC_NODE;
    if (strcasestr(text, "CR_SOCKET"))
        return MR_ALLOC_SOCKET;
    /* CR_CORE_DEFAULT_DIST_BLOCK begins in the same way. */
    for (; (text = strcasestr(text, "CR_CORE")); text++) {
        if (strncasecmp(text, "CR_CORE_DEFAULT", strlen("CR_CORE_DEFAULT")) != 0)
            return MR_ALLOC_CORE;
    }
    return MR_ALLOC_CPU;
}

/* ---- slurm.conf --------------------------------------------------------------------------- */

bool mr_cluster_needs_conf(const mr_cluster *cluster)
{
    return (cluster->settings.flags & NO_NORMAL_ALL) == NO_NORMAL_ALL;
}

/* As in Slurm, the last PriorityFlags wins, and a flag's name matches anywhere in the value. */
static int read_conf_line(void *data, const mr_pair *pairs, size_t count, mr_error *err)
{
    (void)err;
    uint32_t *flags = data;
    for (size_t i = 0; i < count; i++) {
        if (!mr_same_word(pairs[i].name, "PriorityFlags"))
            continue;
        *flags = 0;
        for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++)
            *flags |= strcasestr(pairs[i].value, flag->name) ? flag->flags & NO_NORMAL_ALL : 0;
    }
    return 0;
}

int mr_read_slurm_conf_flags(mr_cluster *cluster, mr_input *input, const char *dir, mr_error *err)
{
    uint32_t flags = 0;
    mr_slurm_conf_reader reader = {read_conf_line, &flags, dir, cluster->log, cluster->log_data};
    if (mr_read_slurm_conf(input, &reader, err) < 0)
        return -1;
    if (!flags)
        return mr_fail(err, MR_EINVAL,
                       "%s has no NO_NORMAL flag in PriorityFlags, but the controller has one: "
                       "expected the file that it read, with any that it includes beside it",
                       mr_input_name(input));
    cluster->settings.flags = (cluster->settings.flags & ~(uint32_t)NO_NORMAL_ALL) | flags;
    return 0;
}

static int take_site_plugin(void *cluster, const mr_pair *pairs, size_t count, mr_error *err)
{
    for (const mr_pair *pair = pairs; pair < pairs + count; pair++) {
        const char **plugin = &((mr_cluster *)cluster)->site_plugin;
        if (!mr_same_word(pair->name, "PrioritySiteFactorPlugin"))
            continue;
        *plugin = pair->value;
        if (mr_cluster_keep(cluster, plugin, err) < 0)
            return -1;
    }
    return 0;
}

int mr_read_slurm_conf_site_plugin(mr_cluster *cluster, mr_input *input, const char *dir,
                                   mr_error *err)
{
    mr_slurm_conf_reader reader = {.line = take_site_plugin, .data = cluster, .dir = dir};
    return mr_read_slurm_conf(input, &reader, err);
}
