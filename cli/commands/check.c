#include "cli/commands/commands.h"
#include "cli/output/check_report.h"
#include "cli/ranked_queue.h"
#include "sources/load.h"
#include "sources/source.h"

/* Takes the policy, which is NULL if it did not load. */
static void check_policy(mr_check_report *report, const char *name, mr_policy *policy,
                         const mr_site_factor *factor, const mr_error *err)
{
    if (policy)
        mr_report_policy(report, name, policy, factor);
    else
        mr_report_unloadable(report, name, err);
    mr_policy_free(policy);
}

static void check_lone_policy(mr_check_report *report, const char *path, const mr_options *options)
{
    mr_policy_options loading = {
        .name = path, .interpret = options->interpret, .log = options->log};
    mr_error err;
    check_policy(report, path, mr_policy_open(path, &loading, &err), NULL, &err);
}

/* Sets `*queue` to the source's jobs after a pass, unless a policy does not load. That is left for
 * the policy's own check to report. */
static int score_queue(const mr_source *source, const mr_config *config, const mr_options *options,
                       mr_engine **queue, mr_error *err)
{
    mr_options quiet = *options;
    quiet.log = NULL;
    mr_rules *rules = mr_load_rules(source, config, &quiet, NULL);
    if (!rules)
        return 0;
    mr_rules_free(rules);
    if (!(*queue = mr_load_engine(source, config, &quiet, NULL, source->time, err)))
        return -1;
    mr_pass(*queue, source->time);
    return 0;
}

/* A configuration for a Slurm cluster may refer to its accounts, so it is applied over them. */
static int check_over_source(const mr_config *config, const mr_arguments *arguments,
                             const mr_options *options, mr_engine **queue, mr_error *err)
{
    mr_source *source = NULL;
    if ((arguments->values[MR_OPT_SLURM_DIR] || arguments->values[MR_OPT_SLURM]) &&
        !(source = mr_open_slurm(arguments, config, err)))
        return -1;
    mr_rules *rules = source ? mr_load_rules(source, NULL, NULL, err) : mr_rules_new(err);
    int result = rules ? mr_config_apply_builtin(config, rules, options, err) : -1;
    if (result == 0 && source && mr_config_factor(config, 0))
        result = score_queue(source, config, options, queue, err);
    mr_rules_free(rules);
    mr_source_close(source);
    return result;
}

static void check_factors(mr_check_report *report, const mr_config *config,
                          const mr_options *options)
{
    const mr_site_factor *factor;
    mr_error err;
    for (size_t i = 0; (factor = mr_config_factor(config, i)); i++)
        check_policy(report, factor->name, mr_config_open_policy(config, i, options, &err), factor,
                     &err);
}

static bool names_yaml(const char *path)
{
    const char *extension = mr_or_empty(strrchr(path, '.'));
    return strcmp(extension, ".yaml") == 0 || strcmp(extension, ".yml") == 0;
}

static mr_exit ask_for_subject(const mr_command *command)
{
    mr_buffer names = {0};
    for (const mr_shipped_policy *policy = mr_shipped_policies; policy->name; policy++)
        mr_put_format(&names, "%s%s", names.length ? ", " : "", policy->name);
    mr_usage_error(command, "check needs -c FILE, a FILE.lua, or a shipped policy: %s",
                   mr_buffer_text(&names));
    mr_buffer_clear(&names);
    return MR_EXIT_USAGE;
}

static mr_exit check_usage(const mr_arguments *arguments)
{
    const mr_command *command = arguments->command;
    const char *config = arguments->values[MR_OPT_CONFIG], *operand = arguments->operand;
    if (!config && !operand)
        return ask_for_subject(command);
    if (config && operand)
        return mr_usage_error(command, "check takes -c FILE or '%s', not both", operand);
    const char *directory = arguments->values[MR_OPT_SLURM_DIR],
               *live = arguments->values[MR_OPT_SLURM];
    if (directory && live)
        return mr_usage_error(command, "--slurm-dir and --slurm are both sources: give one");
    if ((directory || live) && operand && !names_yaml(operand))
        return mr_usage_error(command,
                              "%s goes with a configuration, not a policy: list '%s' under "
                              "site_factors in a YAML file, and check that file",
                              live ? "--slurm" : "--slurm-dir", operand);
    return MR_EXIT_DONE;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    if (check_usage(arguments))
        return MR_EXIT_USAGE;
    mr_options options = mr_library_options(arguments);
    const char *path = arguments->operand ? arguments->operand : arguments->values[MR_OPT_CONFIG];
    mr_config *config = NULL;
    mr_engine *queue = NULL;
    mr_error err;
    if (!arguments->operand || names_yaml(path)) {
        config = mr_config_read(path, &err);
        if (!config || check_over_source(config, arguments, &options, &queue, &err) < 0) {
            mr_config_free(config);
            return mr_bad_input(&err);
        }
    }
    mr_check_report report = {.terminal = terminal,
                              .format = arguments->format,
                              .shows_kernels = arguments->values[MR_OPT_SHOW] != NULL,
                              .queue = queue};
    mr_begin_check_report(&report);
    if (config)
        check_factors(&report, config, &options);
    else
        check_lone_policy(&report, path, &options);
    mr_engine_free(queue);
    mr_config_free(config);
    return mr_end_check_report(&report, path) ? MR_EXIT_DONE : MR_EXIT_BAD_INPUT;
}

const mr_command mr_check_command = {
    .name = "check",
    .synopsis = "(-c FILE | FILE.lua | POLICY) [OPTIONS]",
    .summary = "test a configuration or a policy before it is used",
    .details = "Validates a configuration and each of its policies, or one policy alone. It runs\n"
               "the policy's examples, tries it on awkward jobs, and says whether it runs as a\n"
               "native kernel or, if not, which line keeps it in the interpreter.",
    .operand = "a policy",
    .options = MR_TAKES(CONFIG) | MR_TAKES(SLURM_DIR) | MR_TAKES(SLURM) | MR_TAKES(SHOW) |
               MR_TAKES(FORMAT) | MR_TAKES(INTERPRET),
    .formats = "table, json or csv",
    .examples = {{"Test a configuration and its policies", "-c site.yaml"},
                 {"Test a policy that you are writing", "mine.lua"},
                 {"See a shipped policy's parameters and its kernel", "xfactor --show"},
                 {"Test a configuration on a cluster's own accounts and jobs",
                  "-c site.yaml --slurm-dir snapshot"}},
    .run = run,
};
