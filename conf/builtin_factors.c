/* Applies the sections `priority`, `cluster`, `partitions`, `qos` and `queues` to rules. */
#include "conf/config_internal.h"
#include "conf/flags.h"
#include "engine/multifactor/rules.h"
#include "formats/io/text.h"

static bool has_flag(const mr_conf_value *flags, const mr_priority_flag *flag)
{
    return flags && (flags->as.integer >> (flag - mr_priority_flags) & 1);
}

/* Returns the flag that selects the fair-share algorithm, or NULL if none does. */
static const mr_priority_flag *deciding_flag(const mr_conf_value *flags)
{
    const mr_priority_flag *deciding = NULL;
    for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++) {
        bool selects = !flag->flags && !flag->ignored;
        if (selects && has_flag(flags, flag) &&
            (!deciding || flag->fairshare > deciding->fairshare))
            deciding = flag;
    }
    return deciding;
}

int mr_check_settings(const mr_config *config, mr_error *err)
{
    mr_record priority = mr_record_section(config->records.top, "priority");
    const mr_conf_value *algorithm = mr_record_value(priority, "fairshare");
    const mr_priority_flag *flag = deciding_flag(mr_record_value(priority, "flags"));
    if (!algorithm || !flag || flag->fairshare == algorithm->as.fairshare)
        return 0;
    if (flag->fairshare == MR_CLASSIC && algorithm->as.fairshare == MR_DEPTH_OBLIVIOUS)
        return 0; /* NO_FAIR_TREE is true of both. */
    return mr_reject_line(err, &config->document, algorithm->node->line,
                          "fairshare: '%s' contradicts the flag %s: remove one of them",
                          algorithm->text, flag->name);
}

static void store_flags(const mr_config *config, const mr_conf_value *flags, mr_settings *settings,
                        const mr_options *options)
{
    settings->flags = 0;
    for (const mr_priority_flag *flag = mr_priority_flags; flag->name; flag++) {
        if (!has_flag(flags, flag))
            continue;
        settings->flags |= flag->flags;
        if (flag->ignored)
            mr_note(options->log, options->log_data, "%s:%zu: the flag %s has no effect: %s",
                    config->document.path, flags->node->line, flag->name, flag->ignored);
    }
    const mr_priority_flag *deciding = deciding_flag(flags);
    if (deciding)
        settings->fairshare = deciding->fairshare;
}

static int apply_settings(const mr_config *config, const char *name, mr_rules *rules,
                          const mr_options *options, mr_error *err)
{
    mr_record section = mr_record_section(config->records.top, name);
    if (!section.values)
        return 0;
    mr_settings settings = *mr_rules_settings(rules);
    const mr_conf_value *flags =
        mr_find_key(section.keys, "flags") ? mr_record_value(section, "flags") : NULL;
    if (flags)
        store_flags(config, flags, &settings, options);
    mr_record_store(section, &settings);
    if (mr_rules_set_settings(rules, &settings, err) < 0)
        return mr_fail_line(err, &config->document, section.node->line);
    return 0;
}

void mr_note_addition(const mr_config *config, mr_record entry, const char *what,
                      const mr_options *options)
{
    const mr_conf_value *name = mr_record_value(entry, "name");
    mr_note(options->log, options->log_data, "%s:%zu: the cluster has no %s '%s', so this adds one",
            config->document.path, name->node->line, what, mr_excerpt(name->text).text);
}

static int apply_partitions(const mr_config *config, mr_rules *rules, const mr_options *options,
                            mr_error *err)
{
    bool overriding = mr_rules_partition_count(rules) > 1;
    mr_record entry;
    for (size_t i = 0; mr_record_entry(config->records.top, "partitions", i, &entry); i++) {
        const mr_partition *old = mr_rules_partition(rules, mr_record_value(entry, "name")->text);
        if (overriding && !old)
            mr_note_addition(config, entry, "partition", options);
        mr_partition partition = old ? *old : mr_partition_defaults();
        mr_record_store(entry, &partition);
        if (mr_rules_set_partition(rules, &partition, err) < 0)
            return mr_fail_line(err, &config->document, entry.node->line);
    }
    return 0;
}

static int apply_qos(const mr_config *config, mr_rules *rules, const mr_options *options,
                     mr_error *err)
{
    bool overriding = mr_rules_qos_count(rules) > 1;
    mr_record entry;
    for (size_t i = 0; mr_record_entry(config->records.top, "qos", i, &entry); i++) {
        const mr_qos *old = mr_rules_qos(rules, mr_record_value(entry, "name")->text);
        if (overriding && !old)
            mr_note_addition(config, entry, "QOS", options);
        mr_qos qos = old ? *old : mr_qos_defaults();
        mr_record_store(entry, &qos);
        if (mr_rules_set_qos(rules, &qos, err) < 0)
            return mr_fail_line(err, &config->document, entry.node->line);
    }
    return 0;
}

static int apply_queues(const mr_config *config, mr_rules *rules, mr_error *err)
{
    mr_record entry;
    for (size_t i = 0; mr_record_entry(config->records.top, "queues", i, &entry); i++) {
        const mr_queue *old = mr_rules_queue(rules, mr_record_value(entry, "name")->text);
        mr_queue queue = old ? *old : mr_queue_defaults();
        mr_record_store(entry, &queue);
        if (mr_rules_set_queue(rules, &queue, err) < 0)
            return mr_fail_line(err, &config->document, entry.node->line);
    }
    return 0;
}

int mr_config_apply_builtin(const mr_config *config, mr_rules *rules, const mr_options *options,
                            mr_error *err)
{
    mr_options ours;
    if (mr_adopt_options(&ours, options, err) < 0)
        return -1;
    if (!config->document.root)
        mr_note(ours.log, ours.log_data, "%s: the file sets nothing", config->document.path);
    if (apply_settings(config, "priority", rules, &ours, err) < 0 ||
        apply_settings(config, "cluster", rules, &ours, err) < 0 ||
        apply_partitions(config, rules, &ours, err) < 0 ||
        apply_qos(config, rules, &ours, err) < 0 || apply_queues(config, rules, err) < 0)
        return -1;
    return mr_apply_accounts(config, rules, &ours, err);
}
