/* Brings the configuration and the source into the engine: at the start, and when they change. */
#include "engine/site_factors/scorer.h"
#include "explain/report.h"
#include "formats/values/address.h"
#include "serve/daemon.h"
#include "sources/load.h"
#include "web/web.h"

#include <inttypes.h>

mr_web_options mr_daemon_web_options(const mr_daemon *daemon, const mr_config *config)
{
    mr_web_options options = config ? mr_config_web(config)->options : mr_web_options_defaults();
    if (daemon->source->has_private_jobs && !(config && mr_config_web(config)->says_anonymize))
        options.anonymize = true;
    if (daemon->options->listen)
        options.listen = daemon->options->listen;
    if (!options.listen)
        options.listen = MR_DEFAULT_ADDRESS;
    return options;
}

void mr_daemon_log_policies(const mr_daemon *daemon)
{
    mr_daemon_log(daemon, "configuration %" PRIu64 " is in force%s%s", daemon->generation,
                  daemon->config ? ", from " : "", mr_or_empty(daemon->options->config_path));
    const mr_scorer *scorer;
    for (size_t i = 0; (scorer = mr_rules_scorer(mr_engine_rules(daemon->engine), i)); i++) {
        const mr_policy_info *policy = scorer->ops->describe(scorer->self);
        mr_daemon_log(daemon, "site factor '%s': %s, hash %s, %s",
                      mr_get_factor_status(daemon->engine, i)->name, policy->label, policy->hash,
                      mr_mode_name(policy->native));
    }
}

/* `files` needs freeing even after a failure. */
static int read_config(const mr_daemon *daemon, mr_config **config, mr_pinned_files **files,
                       mr_error *err)
{
    const char *path = daemon->options->config_path;
    *files = path ? mr_pinned_files_new(err) : NULL;
    *config = *files ? mr_config_parse(path, NULL, &(*files)->reader, err) : NULL;
    return path && !*config ? -1 : 0;
}

int mr_daemon_load(mr_daemon *daemon, mr_error *err)
{
    const mr_serve_options *options = daemon->options;
    if (read_config(daemon, &daemon->config, &daemon->files, err) < 0 ||
        (options->write_back && !(daemon->write_back = mr_write_back_open(options, err))) ||
        mr_source_reader_open(&daemon->reader, options, daemon->write_back, err) < 0)
        return -1;
    mr_source_reader_begin(&daemon->reader, daemon->config, NULL);
    mr_poll_result poll = mr_source_reader_collect(&daemon->reader);
    if (!(daemon->source = poll.source)) {
        *err = poll.err;
        return -1;
    }
    if (daemon->write_back)
        mr_write_back_note_poll(daemon->write_back, &poll.write_back_error);
    daemon->engine = mr_load_engine(poll.source, daemon->config, &options->library,
                                    poll.changes.jobs, mr_daemon_now(daemon), err);
    mr_job_changes_clear(&poll.changes);
    if (!daemon->engine)
        return -1;
    daemon->generation = 1;
    daemon->reader.needs = mr_rules_needs(mr_engine_rules(daemon->engine));
    return options->feed_path ? mr_daemon_open_feed(daemon, err) : 0;
}

/* Rejects a configuration that could start a daemon, but cannot be applied to a running one. */
static int check_change(const mr_daemon *daemon, const mr_config *config, mr_error *err)
{
    const char *path = daemon->options->config_path;
    const char *was = mr_daemon_web_options(daemon, daemon->config).listen;
    const char *wanted = mr_daemon_web_options(daemon, config).listen;
    if (config && mr_config_is_empty(config))
        return mr_fail(err, MR_EINVAL,
                       "%s is empty, as if half saved: write 'version: 1' for no settings", path);
    if (strcmp(was, wanted) != 0)
        return mr_fail(err, MR_EINVAL,
                       "%s: web.listen would change from %s to %s: that takes a restart", path, was,
                       wanted);
    if (daemon->write_back && !mr_same_text(mr_config_slurm(config)->state_dir,
                                            mr_config_slurm(daemon->config)->state_dir))
        return mr_fail(err, MR_EINVAL,
                       "%s: slurm.state_dir would change: stop, move " MR_STATE_FILE_NAME
                       " there, and start again",
                       path);
    return 0;
}

static int swap_in(mr_daemon *daemon, const mr_config *config, mr_error *err)
{
    if (check_change(daemon, config, err) < 0)
        return -1;
    mr_rules *rules = mr_load_rules(daemon->source, config, &daemon->options->library, err);
    if (!rules || mr_load_cluster_state(daemon->source, rules, err) < 0) {
        mr_rules_free(rules);
        return -1;
    }
    mr_timing began = mr_timing_begin();
    if (mr_reload(daemon->engine, rules, mr_daemon_now(daemon), err) < 0)
        return -1;
    daemon->reader.needs = mr_rules_needs(mr_engine_rules(daemon->engine));
    daemon->failing_factors = 0;
    mr_daemon_end_pass(daemon, began);
    return 0;
}

/* The web options are changed first, because only that change can be undone. It leaves in `files`
 * those that are no longer needed. */
static int reload(mr_daemon *daemon, mr_pinned_files **files, mr_error *err)
{
    mr_config *config;
    mr_token_text token;
    if ((daemon->feed && mr_token_read(daemon->options->token_path, &token, err) < 0) ||
        read_config(daemon, &config, files, err) < 0)
        return -1;
    mr_web_options options = mr_daemon_web_options(daemon, config);
    if (mr_web_configure(daemon->web, &options, err) < 0 || swap_in(daemon, config, err) < 0) {
        options = mr_daemon_web_options(daemon, daemon->config);
        mr_web_restore_options(daemon->web, &options);
        mr_config_free(config);
        return -1;
    }
    /* Whether there are site factors decides how a snapshot's SITE is read. */
    if (config && daemon->source->spec.kind->separate_manual &&
        !mr_config_factor(config, 0) != !mr_config_factor(daemon->config, 0))
        daemon->reader.fingerprint = 0;
    mr_forecaster_switch_config(&daemon->forecaster, config);
    mr_source_reader_free_config(&daemon->reader, daemon->config);
    daemon->config = config;
    mr_pinned_files *old = daemon->files;
    daemon->files = *files;
    *files = old;
    if (daemon->feed)
        mr_daemon_configure_feed(daemon, &token);
    return 0;
}

void mr_daemon_reload(mr_daemon *daemon)
{
    mr_pinned_files *unused = NULL;
    int status = reload(daemon, &unused, &daemon->reload_error);
    mr_pinned_files_free(unused);
    if (status < 0) {
        daemon->failed_reloads++;
        mr_daemon_log(daemon, "reload rejected, and configuration %" PRIu64 " stays: %s",
                      daemon->generation, daemon->reload_error.text);
        return;
    }
    daemon->reload_error.code = MR_OK;
    daemon->generation++;
    mr_daemon_log_policies(daemon);
}

void mr_daemon_begin_poll(mr_daemon *daemon)
{
    mr_publisher *publisher = &daemon->web->publisher;
    bool is_current = mr_queue_snapshot_has_jobs_of(&publisher->current->queue, daemon->engine);
    mr_source_reader_begin(&daemon->reader, daemon->config, is_current ? publisher : NULL);
}

static int apply_poll(mr_daemon *daemon, mr_poll_result *poll, mr_error *err)
{
    if (daemon->write_back)
        mr_write_back_note_poll(daemon->write_back, &poll->write_back_error);
    mr_source *old = daemon->source;
    daemon->source = poll->source;
    poll->source = old;
    /* PrivateData may have changed, and names must be hidden before the jobs are shown. */
    mr_web_options web = mr_daemon_web_options(daemon, daemon->config);
    if (mr_web_configure(daemon->web, &web, err) < 0)
        return -1;
    return mr_load_changes(daemon->engine, daemon->source, daemon->config, &poll->changes,
                           mr_daemon_now(daemon), err);
}

void mr_daemon_apply_poll(mr_daemon *daemon)
{
    mr_poll_result poll = mr_source_reader_collect(&daemon->reader);
    mr_error *known = &daemon->source_error;
    if (poll.source && apply_poll(daemon, &poll, &poll.err) == 0) {
        if (known->code != MR_OK)
            mr_daemon_log(daemon, "the jobs are up to date again");
        *known = (mr_error){.code = MR_OK};
        mr_forecaster_note_poll(&daemon->forecaster, daemon->source, daemon->config,
                                daemon->options, &poll.changes.jobs);
    } else if (strcmp(known->text, poll.err.text) != 0) {
        *known = poll.err;
        mr_daemon_log(daemon, "the jobs stay as they were: %s", known->text);
    }
    mr_source_reader_discard(&daemon->reader, &poll);
}
