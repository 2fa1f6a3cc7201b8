#include "cli/replay_input.h"

#include "cli/replay_cluster.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "replay/pool_limits.h"
#include "sources/slurm/model/what_if.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

void mr_say_and_keep(void *list, const char *message)
{
    mr_say_logged(NULL, message);
    mr_add_warning(list, message);
}

#define HISTORY_MAX ((mr_time)20 * 365 * 86400)

static mr_exit read_options(const mr_arguments *arguments, mr_log_options *options,
                            mr_replay_settings *settings)
{
    const char *cpus = arguments->values[MR_OPT_CPUS];
    const char *backfill = arguments->values[MR_OPT_BACKFILL];
    const char *every = arguments->values[MR_OPT_EVERY];
    mr_error err;
    if (cpus && mr_parse_integer_in(cpus, 1, UINT32_MAX, &options->cpus, &err) < 0)
        return mr_usage_error(arguments->command, "--cpus: %s", err.text);
    if (every && mr_parse_duration(every, MR_BARE_REJECTED, &settings->every, &err) < 0)
        return mr_usage_error(arguments->command, "--every: %s", err.text);
    if (settings->every > UINT32_MAX)
        return mr_usage_error(arguments->command, "--every: '%s' is too long: try 5m", every);
    if (backfill && strcmp(backfill, "none") == 0)
        settings->backfill = MR_BACKFILL_NONE;
    else if (backfill && strcmp(backfill, "easy") != 0)
        return mr_usage_error(arguments->command, "--backfill: unknown kind '%s': use easy or none",
                              backfill);
    options->columns = arguments->values[MR_OPT_COLUMNS];
    options->use_run_times = arguments->values[MR_OPT_USE_RUN_TIMES] != NULL;
    return MR_EXIT_DONE;
}

/* Returns the configuration's cluster.cpus, 0 if it has none, or -1 on failure. */
static int64_t cpus_in(const mr_config *config, mr_error *err)
{
    mr_options quiet = mr_options_defaults();
    mr_rules *rules = mr_rules_new(err);
    int64_t cpus = -1;
    if (rules && mr_config_apply_builtin(config, rules, &quiet, err) == 0)
        cpus = mr_rules_settings(rules)->cluster_cpus;
    mr_rules_free(rules);
    return cpus;
}

/* Runs are compared on one machine, so the configurations that size it must agree. */
static int size_from_configs(const mr_arguments *arguments, const mr_replay_input *source,
                             int64_t *cpus, const char **sized_by, mr_error *err)
{
    for (size_t i = 0; i < arguments->config_count; i++) {
        int64_t own = cpus_in(source->configs[i], err);
        if (own < 0)
            return -1;
        if (own && *sized_by && own != *cpus)
            return mr_fail(err, MR_EINVAL,
                           "%s gives the machine %" PRId64 " CPUs and %s gives it %" PRId64
                           ": choose with --cpus",
                           *sized_by, *cpus, arguments->configs[i], own);
        if (own) {
            *cpus = own;
            *sized_by = arguments->configs[i];
        }
    }
    return 0;
}

mr_exit mr_open_replay_input(const mr_arguments *arguments, mr_replay_input *source)
{
    mr_log_options options = {.log = mr_say_and_keep, .log_data = &source->warnings};
    mr_error err;
    if (read_options(arguments, &options, &source->settings) || mr_choose_model(arguments, source))
        return MR_EXIT_USAGE;
    for (size_t i = 0; i < arguments->config_count; i++) {
        source->configs[i] = mr_config_read(arguments->configs[i], &err);
        if (!source->configs[i])
            return mr_bad_input(&err);
        if (!source->is_on_cluster && mr_changes_cluster(source->configs[i]))
            mr_note(
                options.log, options.log_data,
                "%s: scheduler parameters, limits and nodes have no effect on the pool of CPUs: "
                "use --slurm-dir DIR",
                arguments->configs[i]);
    }
    if (arguments->values[MR_OPT_SLURM_DIR] || arguments->values[MR_OPT_SLURM])
        return mr_read_log_on_cluster(arguments, options, source, &err) < 0 ? mr_bad_input(&err)
                                                                            : MR_EXIT_DONE;
    source->name = strcmp(arguments->operand, "-") == 0 ? "standard input" : arguments->operand;
    const char *sized_by = NULL;
    if ((!options.cpus &&
         size_from_configs(arguments, source, &options.cpus, &sized_by, &err) < 0) ||
        mr_read_job_log(arguments->operand, &options, &source->log, &err) < 0 ||
        mr_warn_of_pool_limits(&source->log, options.log, options.log_data, &err) < 0)
        return mr_bad_input(&err);
    /* A configuration from another site would otherwise resize the machine unnoticed. */
    if (sized_by)
        mr_note(options.log, options.log_data,
                "the machine has %" PRId64 " CPUs, as %s says; --cpus changes that", options.cpus,
                sized_by);
    return MR_EXIT_DONE;
}

mr_exit mr_read_history_option(const mr_arguments *arguments, mr_time *span)
{
    const char *text = arguments->values[MR_OPT_HISTORY];
    mr_error err;
    if (mr_parse_duration(text, MR_BARE_REJECTED, span, &err) < 0)
        return mr_usage_error(arguments->command, "--history: %s", err.text);
    if (*span < 1 || *span > HISTORY_MAX)
        return mr_usage_error(arguments->command, "--history: '%s' is out of range: try 90d", text);
    return MR_EXIT_DONE;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool mr_is_input(const mr_arguments *arguments, const char *path)
{
    for (size_t i = 0; i < arguments->config_count; i++) {
        if (is_same_file(path, arguments->configs[i]))
            return true;
    }
    return arguments->operand && is_same_file(path, arguments->operand);
}

void mr_close_replay_input(mr_replay_input *source)
{
    for (size_t i = 0; i < MR_CONFIGS_MAX; i++)
        mr_config_free(source->configs[i]);
    mr_job_log_clear(&source->log);
    mr_cluster_log_clear(&source->cluster_log);
    mr_source_close(source->slurm);
    mr_warning_list_clear(&source->warnings);
}
