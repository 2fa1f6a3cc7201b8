/* Reads what the scheduler model needs of `scontrol show config`. */
#include "formats/values/units.h"
#include "sources/slurm/model/readers.h"
#include "util/comma_list.h"

#include <stdio.h>

#define SECONDS 1
#define MINUTES 60
#define COUNT   1
#define SWITCH  0

static const struct {
    const char *name;
    int64_t unit;
    int64_t least;
    size_t offset;
} parameters[] = {
#define PARAMETER_ROW(name, kind, usual, least)                                                    \
    {#name, kind, least, offsetof(mr_sched_parameters, name)},
    MR_SCHED_PARAMETERS(PARAMETER_ROW)};

/* These change schedules, but the model lacks them. It ignores the parameters that only bound the
 * controller's own time, such as bf_max_time, since it takes the controller to be fast enough. */
static const char *const omitted_parameters[] = {
    "bf_busy_nodes",        "bf_licenses",           "bf_running_job_reserve", "bf_hetjob_prio",
    "preempt_strict_order", "preempt_reorder_count", "time_min_as_soft_limit"};

/* A setting whose value contains `word` shows that the site uses something that the model lacks. */
static const struct {
    const char *key;
    const char *word;
    const char *what;
} omissions[] = {
    {"TopologyPlugin", "tree", "network topology"},
    {"TopologyPlugin", "torus", "network topology"},
    {"TopologyPlugin", "block", "network topology"},
    {"TopologyPlugin", "dragonfly", "network topology"},
    {"PreemptMode", "GANG", "gang scheduling"},
    {"Licenses", "", "licences"},
    {"BurstBufferType", "burst_buffer/", "burst buffers"},
    {"SuspendProgram", "/", "power saving"},
    {"FederationParameters", "", "federation"},
};

static int read_parameter(mr_model_reader *reader, mr_item item, mr_error *err)
{
    char name[64], value[32] = "";
    size_t length = MR_MIN(strcspn(item.start, "="), item.length);
    snprintf(name, sizeof name, "%.*s", (int)length, item.start);
    if (length < item.length)
        snprintf(value, sizeof value, "%.*s", (int)(item.length - length - 1),
                 item.start + length + 1);
    for (size_t i = 0; i < MR_COUNT(omitted_parameters); i++) {
        if (mr_same_word(name, omitted_parameters[i]))
            return mr_note_omission(reader->model, true, omitted_parameters[i], err);
    }
    for (size_t i = 0; i < MR_COUNT(parameters); i++) {
        int64_t number = 1,
                *field = (void *)((char *)&reader->cluster->parameters + parameters[i].offset);
        /* Slurm keeps the default when a value is not valid. */
        if (mr_same_word(name, parameters[i].name) &&
            (!parameters[i].unit ||
             mr_parse_integer_in(value, parameters[i].least, UINT32_MAX, &number, NULL) == 0))
            *field = number * MR_MAX(parameters[i].unit, 1);
    }
    return 0;
}

static int read_parameters(mr_model_reader *reader, const char *value, mr_error *err)
{
    MR_FOR_EACH_ITEM (item, value) {
        if (read_parameter(reader, item, err) < 0)
            return -1;
    }
    return 0;
}

/* Returns the number at the start of a value such as "30 sec", or 0. */
static int64_t leading_number(const char *value)
{
    char digits[16];
    int64_t number = 0;
    snprintf(digits, sizeof digits, "%.*s", (int)strspn(value, "0123456789"), value);
    mr_parse_integer_in(digits, 0, UINT32_MAX, &number, NULL);
    return number;
}

static bool is_unset(const char *text)
{
    return !*text || mr_same_word(text, "NONE") || mr_same_word(text, "cluster");
}

int mr_read_preempt_terms(mr_model_reader *reader, const char *mode, const char *grace,
                          const char *exempt, mr_preempt_terms *terms, mr_error *err)
{
    *terms = reader->preemption;
    if (!is_unset(mode) && !mr_same_word(mode, "within"))
        terms->mode = strcasestr(mode, "REQUEUE")  ? MR_PREEMPT_REQUEUE
                      : strcasestr(mode, "CANCEL") ? MR_PREEMPT_CANCEL
                                                   : MR_PREEMPT_OFF;
    if ((!is_unset(grace) &&
         mr_parse_duration(grace, MR_BARE_SECONDS, &terms->grace_time, err) < 0) ||
        (!is_unset(exempt) &&
         mr_parse_duration(exempt, MR_BARE_MINUTES, &terms->exempt_time, err) < 0))
        return -1;
    terms->grace_time = MR_MIN(terms->grace_time, UINT32_MAX);
    terms->exempt_time = terms->exempt_time > UINT32_MAX ? 0 : terms->exempt_time;
    if (mr_note_omission(reader->model, strcasestr(mode, "WITHIN"), "preemption within a QOS",
                         err) < 0)
        return -1;
    return mr_note_omission(reader->model, strcasestr(mode, "SUSPEND"), "preemption by suspending",
                            err);
}

static void read_enforcement(mr_sched_cluster *cluster, const char *value)
{
    cluster->enforces_limits = strcasestr(value, "limits") || strcasestr(value, "safe");
    cluster->enforces_qos = strcasestr(value, "qos") != NULL;
}

static void read_plain_setting(mr_sched_cluster *cluster, const char *key, const char *value)
{
    bool is_kill_wait = mr_same_word(key, "KillWait");
    const char *expiry = strstr(value, "cred_expire=");
    if (is_kill_wait || mr_same_word(key, "MessageTimeout"))
        cluster->preempt_pause += leading_number(value);
    if (is_kill_wait || mr_same_word(key, "OverTimeLimit"))
        cluster->overrun += leading_number(value) * (is_kill_wait ? SECONDS : MINUTES);
    else if (mr_same_word(key, "AuthInfo") && expiry)
        cluster->parameters.requeue_delay = leading_number(strchr(expiry, '=') + 1);
    else if (mr_same_word(key, "JobRequeue"))
        cluster->requeues = leading_number(value) > 0;
    else if (mr_same_word(key, "SelectTypeParameters"))
        cluster->tracks_memory = strcasestr(value, "MEMORY");
    else if (mr_same_word(key, "AccountingStorageEnforce"))
        read_enforcement(cluster, value);
    else if (mr_same_word(key, "SchedulerType") && strstr(value, "builtin"))
        cluster->parameters.bf_interval = -1;
    else if (mr_same_word(key, "PreemptParameters") && strcasestr(value, "youngest_first"))
        cluster->parameters.preempt_youngest_first = true;
    else if (mr_same_word(key, "PreemptType"))
        cluster->preempt_type = strstr(value, "partition_prio") ? MR_PREEMPT_TYPE_PARTITION
                                : strstr(value, "qos")          ? MR_PREEMPT_TYPE_QOS
                                                                : MR_PREEMPT_TYPE_NONE;
}

static int read_setting(mr_model_reader *reader, const char *key, const char *value, mr_error *err)
{
    for (size_t i = 0; *value && i < MR_COUNT(omissions); i++) {
        bool is_used = mr_same_word(key, omissions[i].key) && strcasestr(value, omissions[i].word);
        if (mr_note_omission(reader->model, is_used, omissions[i].what, err) < 0)
            return -1;
    }
    read_plain_setting(reader->cluster, key, value);
    reader->takes_least_loaded |=
        mr_same_word(key, "SelectTypeParameters") && strcasestr(value, "LLN");
    if (mr_same_word(key, "SchedulerParameters"))
        return read_parameters(reader, value, err);
    if (mr_same_word(key, "PreemptMode"))
        return mr_read_preempt_terms(reader, value, "", "", &reader->preemption, err);
    if (mr_same_word(key, "PreemptExemptTime"))
        return mr_read_preempt_terms(reader, "", "", value, &reader->preemption, err);
    return 0;
}

int mr_read_model_settings(mr_model_reader *reader, mr_input *input, mr_error *err)
{
    reader->cluster->preempt_pause = reader->cluster->overrun = 0; /* Each is a sum of settings. */
    char *line;
    int status;
    while ((status = mr_input_line(input, &line, NULL, err)) > 0) {
        char *equals = strchr(line, '=');
        if (!equals)
            continue;
        *equals = '\0';
        const char *key = mr_trim(line), *value = mr_trim(equals + 1);
        if (read_setting(reader, key, strcmp(value, "(null)") ? value : "", err) < 0)
            return mr_fail_at(err, "%s:%zu: %s", mr_input_name(input), mr_input_line_number(input),
                              key);
    }
    return status;
}
