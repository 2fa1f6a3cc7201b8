#include "serve/serve.h"

#include "cli/commands/commands.h"
#include "cli/ranked_queue.h"
#include "formats/values/address.h"

static void print(void *data, const char *text)
{
    mr_terminal *terminal = data;
    mr_put(&terminal->out, text);
    mr_buffer_flush(&terminal->out, NULL);
}

static mr_exit check_write_back(const mr_command *command, const mr_serve_options *options)
{
    if (options->dry_run && !options->write_back)
        return mr_usage_error(command, "--dry-run goes with --write-back");
    if (!options->write_back)
        return MR_EXIT_DONE;
    if (!options->source_kind->is_live)
        return mr_usage_error(command, "--write-back needs the live cluster: use --slurm");
    if (!options->config_path)
        return mr_usage_error(command, "--write-back needs policies to write: add -c FILE");
    if (options->now)
        return mr_usage_error(command, "--write-back scores jobs for the present: drop --now");
    return MR_EXIT_DONE;
}

static mr_exit choose_source(const mr_arguments *arguments, mr_serve_options *options)
{
    const mr_command *command = arguments->command;
    const char *const *values = arguments->values;
    if (!options->feed_path && options->token_path)
        return mr_usage_error(command, "--token-file goes with --feed");
    if (!options->feed_path)
        return mr_choose_source(arguments, &options->source_kind, &options->source_path);
    if (values[MR_OPT_JOBS] || values[MR_OPT_SLURM_DIR] || values[MR_OPT_SLURM])
        return mr_usage_error(command, "--feed is a source itself: give no other");
    if (!options->token_path)
        return mr_usage_error(command, "--feed needs --token-file FILE, with a secret in it");
    options->source_path = "the job feed";
    return mr_check_now(arguments);
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    const char *const *values = arguments->values;
    mr_serve_options options = {
        .source_kind = &mr_empty_source,
        .config_path = values[MR_OPT_CONFIG],
        .listen = values[MR_OPT_LISTEN],
        .now = values[MR_OPT_NOW],
        .trace_path = values[MR_OPT_TRACE],
        .activity_path = values[MR_OPT_ACTIVITY],
        .history_path = values[MR_OPT_HISTORY_FILE],
        .library = mr_library_options(arguments),
        .feed_path = values[MR_OPT_FEED],
        .token_path = values[MR_OPT_TOKEN_FILE],
        .write_back = values[MR_OPT_WRITE_BACK] != NULL,
        .dry_run = values[MR_OPT_DRY_RUN] != NULL,
        .print = print,
        .print_data = terminal,
    };
    mr_error err;
    if (choose_source(arguments, &options) || check_write_back(arguments->command, &options))
        return MR_EXIT_USAGE;
    if (options.listen && mr_parse_address(options.listen, &(mr_address){0}, &err) < 0)
        return mr_usage_error(arguments->command, "--listen: %s", err.text);
    return mr_serve(&options, &err) < 0 ? mr_bad_input(&err) : MR_EXIT_DONE;
}

const mr_command mr_serve_command = {
    .name = "serve",
    .synopsis = "(--jobs FILE | --slurm-dir DIR | --slurm | --feed STATE.db) [OPTIONS]",
    .summary = "keep the queue ranked, and show it in a browser and over HTTP",
    .details = "Prints its URL, then ranks the queue every calc_period and whenever the source\n"
               "changes. SIGHUP reloads the configuration and its policies; if they are broken,\n"
               "the old ones stay. SIGTERM ends it.",
    .options = MR_TAKES_SOURCE | MR_TAKES(FEED) | MR_TAKES(TOKEN_FILE) | MR_TAKES(LISTEN) |
               MR_TAKES(HISTORY_FILE) | MR_TAKES(WRITE_BACK) | MR_TAKES(DRY_RUN) | MR_TAKES(TRACE) |
               MR_TAKES(ACTIVITY),
    .examples = {{"Show a Slurm snapshot under a new configuration, at http://127.0.0.1:8470/",
                  "--slurm-dir snapshot -c site.yaml"},
                 {"Follow a file that another program keeps writing, on any free port",
                  "--jobs queue.csv -c site.yaml --listen 127.0.0.1:0"},
                 {"Have Slurm schedule by the configuration's site factors",
                  "--slurm --write-back -c site.yaml"},
                 {"Be the queue of a scheduler in any language",
                  "--feed state.db --token-file token -c site.yaml"}},
    .run = run,
};
