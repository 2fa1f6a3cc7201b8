/* Builds the rules of a replay from the configuration, and from the log where that says nothing. */
#include "replay/simulate.h"

#include "engine/multifactor/rules.h"
#include "formats/io/text.h"
#include "sources/slurm/source.h"

static int add_slurm_rules(const mr_job_log *log, mr_rules *rules, mr_error *err)
{
    const mr_cluster *slurm = mr_slurm_snapshot_cluster(mr_slurm_snapshot_of(log->source));
    if (mr_cluster_rules(slurm, rules, err) < 0)
        return -1;
    for (size_t i = 0; log->usage && i < slurm->association_count; i++) {
        mr_association association = slurm->associations[i].rule;
        association.usage = log->usage[i];
        association.stated_factor = -1;
        if (mr_rules_set_association(rules, &association, err) < 0)
            return -1;
    }
    return 0;
}

static int size_cluster(const mr_job_log *log, mr_rules *rules, mr_error *err)
{
    mr_settings settings = *mr_rules_settings(rules);
    settings.cluster_cpus = log->cpus;
    settings.cluster_nodes = log->nodes;
    return mr_rules_set_settings(rules, &settings, err);
}

static int add_association(mr_rules *rules, const char *account, const char *user, mr_error *err)
{
    mr_association association = mr_association_defaults();
    association.account = account;
    association.user = user;
    return mr_rules_set_association(rules, &association, err);
}

static int add_owner(mr_rules *rules, const mr_logged_job *job, mr_error *err)
{
    const char *account = *job->account ? job->account : "root";
    if (!*job->user || mr_rules_association(rules, account, job->user, NULL))
        return 0;
    if (!mr_rules_association(rules, account, NULL, NULL) &&
        add_association(rules, account, NULL, err) < 0)
        return -1;
    return add_association(rules, account, job->user, err);
}

static bool has_accounts(const mr_rules *rules)
{
    return mr_shares_configured(mr_rules_shares(rules));
}

static int share_equally(const mr_job_log *log, const char *path, mr_rules *rules,
                         const mr_options *options, mr_error *err)
{
    for (size_t i = 0; i < log->count; i++) {
        if (add_owner(rules, &log->jobs[i], err) < 0)
            return mr_fail_at(err, "job %s", mr_excerpt(log->jobs[i].id).text);
    }
    if (options)
        mr_note(options->log, options->log_data, "%s weighs fair share, but %s", path,
                has_accounts(rules)
                    ? "lists no accounts, so the log's accounts and users get equal shares"
                    : "the log names no users, so it counts 0");
    return 0;
}

/* On the cluster, a file with only site factors gets Slurm's weights from slurm.conf. */
static bool lacks_slurm_weights(const mr_job_log *log, mr_rules *rules)
{
    const mr_settings *settings = mr_rules_settings(rules);
    for (size_t i = 0; i < MR_COUNT(settings->weights); i++) {
        if (settings->weights[i])
            return false;
    }
    return log->is_from_slurm && !log->source && mr_rules_factors(rules)->count &&
           !*mr_or_empty(settings->tres_weights);
}

static int configure(const mr_job_log *log, const mr_config *config, mr_rules *rules,
                     const mr_options *options, mr_error *err)
{
    if (mr_config_apply(config, rules, options, err) < 0)
        return -1;
    if (options && lacks_slurm_weights(log, rules))
        mr_note(options->log, options->log_data,
                "%s sets none of Slurm's weights, so age, fair share, size, partition and QOS "
                "count 0; 'replay --slurm-dir DIR' brings in the cluster's",
                mr_config_path(config));
    bool lacks_shares = mr_rules_settings(rules)->weights[MR_FAIRSHARE] && !has_accounts(rules);
    return lacks_shares ? share_equally(log, mr_config_path(config), rules, options, err) : 0;
}

mr_rules *mr_replay_rules(const mr_job_log *log, const mr_config *config, const mr_options *options,
                          mr_error *err)
{
    mr_rules *rules = mr_rules_new(err);
    if (!rules || (log->source ? add_slurm_rules : size_cluster)(log, rules, err) < 0 ||
        (config && configure(log, config, rules, options, err) < 0)) {
        mr_rules_free(rules);
        return NULL;
    }
    return rules;
}

mr_rules *mr_first_come_rules(const mr_job_log *log, mr_error *err)
{
    mr_rules *rules = mr_replay_rules(log, NULL, NULL, err);
    if (!rules)
        return NULL;
    mr_settings settings = *mr_rules_settings(rules);
    memset(settings.weights, 0, sizeof settings.weights);
    settings.tres_weights = NULL;
    if (mr_rules_set_settings(rules, &settings, err) == 0)
        return rules;
    mr_rules_free(rules);
    return NULL;
}
