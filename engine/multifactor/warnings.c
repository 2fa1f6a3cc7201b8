#include "engine/multifactor/warnings.h"

#include <stdarg.h>
#include <stdio.h>

enum { WARNINGS_MAX = 20 };

MR_PRINTF(2, 3) static void warn(mr_warnings *warnings, const char *format, ...)
{
    if (warnings->given.count > WARNINGS_MAX)
        return;
    char text[256];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    size_t given = warnings->given.count;
    mr_symbols_add(&warnings->given, text);
    if (warnings->given.count > given)
        warnings->log(warnings->data,
                      given < WARNINGS_MAX ? text : "more names are not configured");
}

/* A site that neither lists nor weighs something has no use for warnings about it. */
void mr_warn_of_unknowns(mr_warnings *warnings, const mr_rules *rules, const mr_job *job,
                         const char *partition, const mr_rule_indices *indices)
{
    const uint32_t *weights = mr_rules_settings(rules)->weights;
    if (!indices->partition && *partition &&
        (weights[MR_PARTITION] || mr_rules_partition_count(rules) > 1))
        warn(warnings, "partition '%.80s' is not configured, so it counts 0", partition);
    if (!indices->qos && *mr_or_empty(job->qos) &&
        (weights[MR_QOS] || mr_rules_qos_count(rules) > 1))
        warn(warnings, "QOS '%.80s' is not configured, so it counts 0", job->qos);
    if (!indices->association && (weights[MR_ASSOC] || weights[MR_FAIRSHARE] ||
                                  mr_shares_configured(mr_rules_shares(rules))))
        warn(warnings, "user '%.80s' in account '%.80s' is not configured, so that counts 0",
             mr_or_empty(job->user), mr_or_empty(job->account));
}
