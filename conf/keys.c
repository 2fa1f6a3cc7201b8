#include "conf/keys.h"

#include "conf/config.h"
#include "conf/values.h"
#include "engine/multifactor/queue_rules.h"
#include "sched/cluster/parameters.h"

#define INTO(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)
#define RANGE(from, to)    .least = (from), .most = (to)
#define SECTION(table)     .shape = MR_SECTION, .keys = (table)
#define LIST(table)        .shape = MR_LIST, .keys = (table)

#define ANY_UINT32   RANGE(0, UINT32_MAX)
#define ANY_POINTS   RANGE(-MR_SITE_MAX, MR_SITE_MAX)
#define NOT_NEGATIVE RANGE(0, INT64_MAX)
#define POSITIVE     RANGE(1, INT64_MAX)
#define ENTRY_NAME   .required = true, .identifies = true
#define CENTURY      (INT64_C(36500) * 86400)

static const mr_key weight_keys[] = {
    {"age", mr_conf_integer, INTO(mr_settings, weights[MR_AGE]), ANY_UINT32},
    {"assoc", mr_conf_integer, INTO(mr_settings, weights[MR_ASSOC]), ANY_UINT32},
    {"fairshare", mr_conf_integer, INTO(mr_settings, weights[MR_FAIRSHARE]), ANY_UINT32},
    {"job_size", mr_conf_integer, INTO(mr_settings, weights[MR_JOB_SIZE]), ANY_UINT32},
    {"partition", mr_conf_integer, INTO(mr_settings, weights[MR_PARTITION]), ANY_UINT32},
    {"qos", mr_conf_integer, INTO(mr_settings, weights[MR_QOS]), ANY_UINT32},
    {0},
};

static const mr_key priority_keys[] = {
    {"calc_period", mr_conf_duration, INTO(mr_settings, calc_period), RANGE(1, CENTURY)},
    {"max_age", mr_conf_duration, INTO(mr_settings, max_age), NOT_NEGATIVE},
    {"decay_half_life", mr_conf_duration, INTO(mr_settings, decay_half_life), NOT_NEGATIVE},
    {"fairshare", mr_conf_fairshare, INTO(mr_settings, fairshare)},
    {"dampening", mr_conf_integer, INTO(mr_settings, dampening), RANGE(1, UINT32_MAX)},
    {"favor_small", mr_conf_boolean, INTO(mr_settings, favor_small)},
    {"flags", mr_conf_flags, .shape = MR_OPEN},
    {"weights", SECTION(weight_keys)},
    {"tres_weights", mr_conf_tres_weights, INTO(mr_settings, tres_weights)},
    {0},
};

static const mr_key cluster_keys[] = {
    {"nodes", mr_conf_integer, INTO(mr_settings, cluster_nodes), ANY_UINT32},
    {"cpus", mr_conf_integer, INTO(mr_settings, cluster_cpus), ANY_UINT32},
    {0},
};

static const mr_key partition_keys[] = {
    {"name", mr_conf_name, INTO(mr_partition, name), ENTRY_NAME},
    {"job_factor", mr_conf_integer, INTO(mr_partition, job_factor), ANY_UINT32},
    {"tier", mr_conf_integer, INTO(mr_partition, tier), ANY_UINT32},
    {"max_time", mr_conf_duration, INTO(mr_partition, max_time), NOT_NEGATIVE},
    {"tres", mr_conf_tres, INTO(mr_partition, tres)},
    {"billing_weights", mr_conf_tres_weights, INTO(mr_partition, billing_weights)},
    {0},
};

/* The scheduler model reads these from their text, as it does sacctmgr's columns. */
#define COUNT_LIMIT(key)                                                                           \
    {                                                                                              \
        key, .parse = mr_conf_count_limit                                                          \
    }
#define TRES_LIMIT(key)                                                                            \
    {                                                                                              \
        key, .parse = mr_conf_tres_limit                                                           \
    }
#define COMMON_LIMITS                                                                              \
    COUNT_LIMIT("grp_jobs"), TRES_LIMIT("grp_tres"), TRES_LIMIT("grp_tres_run_mins"),              \
        TRES_LIMIT("max_tres"), TRES_LIMIT("max_tres_per_node"),                                   \
    {                                                                                              \
        "max_wall", mr_conf_duration, NOT_NEGATIVE                                                 \
    }

static const mr_key qos_keys[] = {
    {"name", mr_conf_name, INTO(mr_qos, name), ENTRY_NAME},
    {"priority", mr_conf_integer, INTO(mr_qos, priority), ANY_UINT32},
    {"usage_factor", mr_conf_number, INTO(mr_qos, usage_factor), RANGE(0, 1000000000)},
    COMMON_LIMITS,
    COUNT_LIMIT("max_jobs_per_user"),
    COUNT_LIMIT("max_jobs_per_account"),
    TRES_LIMIT("max_tres_per_user"),
    TRES_LIMIT("max_tres_per_account"),
    {0},
};

static const mr_key queue_keys[] = {
    {"name", mr_conf_name, INTO(mr_queue, name), ENTRY_NAME},
    {"offset", mr_conf_integer, INTO(mr_queue, offset),
     RANGE(-MR_QUEUE_OFFSET_MAX, MR_QUEUE_OFFSET_MAX)},
    {"fence", mr_conf_boolean, INTO(mr_queue, fence)},
    {0},
};

static const mr_key user_keys[] = {
    {"name", mr_conf_name, INTO(mr_association, user), ENTRY_NAME},
    {"partition", mr_conf_name, INTO(mr_association, partition), .identifies = true},
    {"shares", mr_conf_shares, INTO(mr_association, shares), ANY_UINT32},
    {"priority", mr_conf_integer, INTO(mr_association, priority), ANY_UINT32},
    {"usage", mr_conf_number, INTO(mr_association, usage), NOT_NEGATIVE},
    COMMON_LIMITS,
    COUNT_LIMIT("max_jobs"),
    {0},
};

static const mr_key account_keys[] = {
    {"name", mr_conf_name, INTO(mr_association, account), ENTRY_NAME},
    {"parent", mr_conf_name, INTO(mr_association, parent)},
    {"shares", mr_conf_shares, INTO(mr_association, shares), ANY_UINT32},
    {"priority", mr_conf_integer, INTO(mr_association, priority), ANY_UINT32},
    {"usage", mr_conf_number, INTO(mr_association, usage), NOT_NEGATIVE},
    COMMON_LIMITS,
    COUNT_LIMIT("max_jobs"),
    {"users", LIST(user_keys)},
    {0},
};

#define PARSE_SECONDS mr_conf_seconds
#define PARSE_MINUTES mr_conf_minutes
#define PARSE_COUNT   mr_conf_integer
#define PARSE_SWITCH  mr_conf_switch
#define PARAMETER_KEY(name, kind, usual, lowest)                                                   \
    {#name, PARSE_##kind, INTO(mr_sched_parameters, name), RANGE(lowest, UINT32_MAX)},

static const mr_key scheduler_keys[] = {MR_SCHED_PARAMETERS(PARAMETER_KEY){0}};

static const mr_key node_keys[] = {
    {"add", mr_conf_integer, RANGE(1, 100000)},
    {"like", .parse = mr_conf_name},
    {"cpus", mr_conf_integer, RANGE(1, UINT16_MAX)},
    {"memory", .parse = mr_conf_bytes},
    {"gres", .parse = mr_conf_text},
    {"partitions", .parse = mr_conf_name},
    {"remove", .parse = mr_conf_name},
    {0},
};

static const mr_key limit_keys[] = {
    {"memory", mr_conf_bytes, INTO(mr_factor_keys, limits.memory)},
    {"job_instructions", mr_conf_integer, INTO(mr_factor_keys, limits.job_instructions), POSITIVE},
    {"pass_instructions", mr_conf_integer, INTO(mr_factor_keys, limits.pass_instructions),
     POSITIVE},
    {"round_seconds", mr_conf_number, INTO(mr_factor_keys, limits.round_seconds), NOT_NEGATIVE},
    {0},
};

static const mr_key need_keys[] = {
    {"machine", mr_conf_boolean, INTO(mr_factor_keys, needs[MR_NEED_MACHINE])},
    {"maintenance", mr_conf_boolean, INTO(mr_factor_keys, needs[MR_NEED_MAINTENANCE])},
    {"gpu_type", mr_conf_boolean, INTO(mr_factor_keys, needs[MR_NEED_GPU_TYPE])},
    {"history", mr_conf_duration, INTO(mr_factor_keys, window), RANGE(1, MR_HISTORY_WINDOW_MAX)},
    {"bypassed", mr_conf_boolean, INTO(mr_factor_keys, needs[MR_NEED_BYPASSED])},
    {0},
};

static const mr_key site_factor_keys[] = {
    {"name", mr_conf_name, INTO(mr_factor_keys, factor.name), .identifies = true},
    {"policy", mr_conf_name, INTO(mr_factor_keys, policy)},
    {"formula", mr_conf_text, INTO(mr_factor_keys, formula)},
    {"weight", mr_conf_number, INTO(mr_factor_keys, factor.weight), RANGE(INT64_MIN, INT64_MAX)},
    {"min", mr_conf_number, INTO(mr_factor_keys, factor.min), ANY_POINTS},
    {"max", mr_conf_number, INTO(mr_factor_keys, factor.max), ANY_POINTS},
    {"shadow", mr_conf_boolean, INTO(mr_factor_keys, factor.shadow)},
    {"params", mr_conf_mapping, INTO(mr_factor_keys, params), .shape = MR_OPEN},
    {"needs", SECTION(need_keys)},
    {"limits", SECTION(limit_keys)},
    {0},
};

static const mr_key web_keys[] = {
    {"listen", mr_conf_address, INTO(mr_web_options, listen)},
    {"prefix", mr_conf_prefix, INTO(mr_web_options, prefix)},
    {"hosts", mr_conf_hosts, .shape = MR_OPEN},
    {"anonymize", mr_conf_boolean, INTO(mr_web_options, anonymize)},
    {"user_header", mr_conf_name, INTO(mr_web_options, user_header)},
    {"trusted_proxies", mr_conf_ips, .shape = MR_OPEN},
    {"socket_group", mr_conf_name, INTO(mr_web_options, socket_group)},
    {"user_domains", mr_conf_domains, .shape = MR_OPEN},
    {"staff_users", mr_conf_unix_names, .shape = MR_OPEN},
    {"staff_groups", mr_conf_unix_names, .shape = MR_OPEN},
    {0},
};

static const mr_key slurm_keys[] = {
    {"timeout", mr_conf_duration, INTO(mr_slurm_config, timeout), RANGE(1, CENTURY)},
    {"state_dir", mr_conf_absolute_path, INTO(mr_slurm_config, state_dir)},
    {"write_rate", mr_conf_number, INTO(mr_slurm_config, write_rate), RANGE(1, 100000)},
    {"dead_band", mr_conf_integer, INTO(mr_slurm_config, dead_band), ANY_UINT32},
    {"dead_band_percent", mr_conf_number, INTO(mr_slurm_config, dead_band_percent), RANGE(0, 99)},
    {0},
};

static const mr_key forecast_keys[] = {
    {"cpu_share", mr_conf_number, INTO(mr_forecast_config, cpu_share), RANGE(0, 1)},
    {"history", mr_conf_duration, INTO(mr_forecast_config, history), RANGE(1, CENTURY)},
    {0},
};

static const mr_key feed_keys[] = {
    {"align_clocks", mr_conf_boolean, INTO(mr_feed_config, align_clocks)},
    {"remember", mr_conf_duration, INTO(mr_feed_config, remember), NOT_NEGATIVE},
    {0},
};

static const mr_key history_keys[] = {
    {"retention", mr_conf_duration, INTO(mr_history_config, retention), NOT_NEGATIVE},
    {0},
};

const mr_key mr_top_keys[] = {
    {"version", .parse = mr_conf_version},
    {"priority", SECTION(priority_keys)},
    {"cluster", SECTION(cluster_keys)},
    {"partitions", LIST(partition_keys)},
    {"qos", LIST(qos_keys)},
    {"accounts", LIST(account_keys)},
    {"queues", LIST(queue_keys)},
    {"scheduler", SECTION(scheduler_keys)},
    {"nodes", LIST(node_keys)},
    {"site_factors", LIST(site_factor_keys)},
    {"web", SECTION(web_keys)},
    {"slurm", SECTION(slurm_keys)},
    {"feed", SECTION(feed_keys)},
    {"history", SECTION(history_keys)},
    {"forecast", SECTION(forecast_keys)},
    {0},
};

const mr_key *mr_find_key(const mr_key *keys, const char *name)
{
    for (const mr_key *key = keys; key->name; key++) {
        if (strcmp(key->name, name) == 0)
            return key;
    }
    return NULL;
}

size_t mr_key_count(const mr_key *keys)
{
    size_t count = 0;
    while (keys[count].name)
        count++;
    return count;
}
