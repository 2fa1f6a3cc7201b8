#include "cli/ranked_queue.h"

#include "formats/values/units.h"
#include "sources/load.h"
#include "sources/slurm/source.h"
#include "util/os/clock.h"

#include <malloc.h>
#include <time.h>

enum { LARGE_BLOCK = 256 << 10 };

mr_options mr_library_options(const mr_arguments *arguments)
{
    mr_options options = mr_options_defaults();
    options.interpret = arguments->values[MR_OPT_INTERPRET] != NULL;
    options.log = mr_say_logged;
    return options;
}

int mr_read_given_config(const mr_arguments *arguments, mr_config **config, mr_error *err)
{
    const char *path = arguments->values[MR_OPT_CONFIG];
    *config = path ? mr_config_read(path, err) : NULL;
    return path && !*config ? -1 : 0;
}

static int read_now(const mr_arguments *arguments, mr_time usual, mr_time *now, mr_error *err)
{
    const char *text = arguments->values[MR_OPT_NOW];
    *now = usual;
    return text && mr_parse_time_from(text, usual, now, err) < 0 ? mr_fail_at(err, "--now") : 0;
}

mr_exit mr_choose_source(const mr_arguments *arguments, const mr_source_ops **kind,
                         const char **path)
{
    const mr_command *command = arguments->command;
    const char *jobs = arguments->values[MR_OPT_JOBS];
    const char *directory = arguments->values[MR_OPT_SLURM_DIR];
    const char *live = arguments->values[MR_OPT_SLURM];
    if (!jobs && !directory && !live)
        return mr_usage_error(command, "%s needs a source: --jobs FILE, --slurm-dir DIR or --slurm",
                              command->name);
    if ((jobs && directory) || (live && (jobs || directory)))
        return mr_usage_error(command, "%s and %s are both sources: give one",
                              jobs ? "--jobs" : "--slurm-dir", live ? "--slurm" : "--slurm-dir");
    *kind = jobs        ? &mr_job_file_source
            : directory ? &mr_slurm_snapshot_source
                        : &mr_slurm_live_source;
    *path = jobs ? jobs : directory;
    return mr_check_now(arguments);
}

mr_exit mr_check_now(const mr_arguments *arguments)
{
    mr_time now;
    mr_error err;
    if (read_now(arguments, time(NULL), &now, &err) < 0)
        return mr_usage_error(arguments->command, "%s", err.text);
    return MR_EXIT_DONE;
}

static void run_pass(mr_ranked_queue *queue, mr_time now)
{
    mr_timing began = mr_timing_begin();
    mr_pass(queue->engine, now);
    mr_timing taken = mr_timing_since(began);

    size_t count = 0;
    for (const mr_factor_status *status; (status = mr_get_factor_status(queue->engine, count));
         count++) {
        queue->factors[count] = *status;
        queue->factors[count].error = queue->failures[count];
        snprintf(queue->failures[count], sizeof *queue->failures, "%s", mr_or_empty(status->error));
    }
    queue->pass = (mr_pass_report){now, taken.wall, taken.cpu, queue->factors, count};
    queue->settings = mr_rules_settings(mr_engine_rules(queue->engine));
}

static int load(mr_ranked_queue *queue, mr_source *source, const mr_config *config,
                const mr_arguments *arguments, mr_error *err)
{
    mr_time now;
    if (read_now(arguments, mr_source_time(source, time(NULL)), &now, err) < 0)
        return -1;
    source->spec.now = now;
    mr_options options = mr_library_options(arguments);
    if (!(queue->engine = mr_load_engine(source, config, &options, NULL, now, err)))
        return -1;
    run_pass(queue, now);
    return 0;
}

/* The jobs come from the first queue, since a source may be readable only once. If that queue has
 * no site factors, its jobs still have the points that moonrank wrote to Slurm. */
static int load_second(mr_ranked_queue *queues, const mr_source *source, const char *path,
                       const mr_arguments *arguments, mr_error *err)
{
    mr_options options = mr_library_options(arguments);
    mr_time now = queues->pass.now;
    mr_config *config = mr_config_read(path, err);
    mr_engine *engine = queues[1].engine =
        config ? mr_load_engine(source, config, &options, queues->engine, now, err) : NULL;
    bool failed = !engine || (!queues->pass.factor_count &&
                              mr_load_separate_manual(source, config, engine, now, err) < 0);
    mr_config_free(config);
    if (failed)
        return -1;
    run_pass(&queues[1], now);
    return 0;
}

static void show_progress(const mr_source *source, size_t jobs)
{
    mr_show_progress("reading %s: %zu jobs", mr_source_name(source), jobs);
}

static mr_source *open_source(const mr_source_ops *kind, const char *path, const mr_config *config,
                              mr_error *err)
{
    mr_source_spec spec = mr_source_spec_for(kind, path, config);
    spec.log = mr_say_logged;
    spec.progress = show_progress;
    return mr_source_open(&spec, err);
}

mr_source *mr_open_slurm(const mr_arguments *arguments, const mr_config *config, mr_error *err)
{
    const char *path = arguments->values[MR_OPT_SLURM_DIR];
    return open_source(path ? &mr_slurm_snapshot_source : &mr_slurm_live_source, path, config, err);
}

static int open_queue(mr_ranked_queue *queue, const mr_source_ops *kind, const char *path,
                      const char *second_config, const mr_arguments *arguments, mr_error *err)
{
    if (mr_read_given_config(arguments, &queue->config, err) < 0)
        return -1;
    queue->source = open_source(kind, path, queue->config, err);
    int result = queue->source ? load(queue, queue->source, queue->config, arguments, err) : -1;
    if (result == 0 && second_config)
        result = load_second(queue, queue->source, second_config, arguments, err);
    mr_end_progress();
    return result;
}

static mr_exit report_failures(const mr_ranked_queue *queue)
{
    const mr_counters *counters = mr_get_counters(queue->engine);
    size_t pending = counters->nsubmitted - counters->nrunning;
    mr_exit status = MR_EXIT_DONE;
    for (size_t i = 0; i < queue->pass.factor_count; i++) {
        const mr_factor_status *factor = &queue->factors[i];
        if (!factor->errors)
            continue;
        mr_say("site factor '%s' failed for %zu of %zu job%s: %s", factor->name, factor->errors,
               pending, pending == 1 ? "" : "s", factor->error);
        status = MR_EXIT_POLICY_FAILED;
    }
    return status;
}

mr_exit mr_with_queue(const mr_arguments *arguments, mr_terminal *terminal,
                      mr_exit (*use)(const mr_arguments *, mr_terminal *, const mr_ranked_queue *))
{
    return mr_with_queues(arguments, terminal, NULL, use);
}

mr_exit mr_with_queues(const mr_arguments *arguments, mr_terminal *terminal,
                       const char *second_config,
                       mr_exit (*use)(const mr_arguments *, mr_terminal *, const mr_ranked_queue *))
{
    const mr_source_ops *kind = &mr_job_file_source;
    const char *path = NULL;
    if (mr_choose_source(arguments, &kind, &path))
        return MR_EXIT_USAGE;
    /* By default malloc soon stops using mmap, and then growing a column copies it. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mr_ranked_queue queues[2] = {0};
    mr_error err;
    mr_exit status = open_queue(queues, kind, path, second_config, arguments, &err) < 0
                         ? mr_bad_input(&err)
                         : use(arguments, terminal, queues);
    if (status == MR_EXIT_DONE) {
        /* Results first, so that on a terminal the failures do not scroll away. */
        mr_buffer_flush(&terminal->out, NULL);
        status = report_failures(queues);
        if (second_config && report_failures(&queues[1]))
            status = MR_EXIT_POLICY_FAILED;
    }
    mr_engine_free(queues[0].engine);
    mr_engine_free(queues[1].engine);
    mr_source_close(queues->source);
    mr_config_free(queues->config);
    return status;
}

mr_filter mr_chosen_filter(const mr_arguments *arguments)
{
    return (mr_filter){.users = arguments->values[MR_OPT_USER],
                       .accounts = arguments->values[MR_OPT_ACCOUNT],
                       .partitions = arguments->values[MR_OPT_PARTITION]};
}

void mr_note_no_match(const mr_arguments *arguments, const char *state)
{
    static const mr_option filters[] = {MR_OPT_USER, MR_OPT_ACCOUNT, MR_OPT_PARTITION};
    static const char *const nouns[] = {"user", "account", "partition"};
    mr_buffer words = {0};
    for (size_t i = 0; i < MR_COUNT(filters); i++) {
        if (arguments->values[filters[i]])
            mr_put_format(&words, "%s%s '%s'", words.length ? " and " : "", nouns[i],
                          arguments->values[filters[i]]);
    }
    mr_say("no %s job has %s", state, mr_buffer_text(&words));
    mr_buffer_clear(&words);
}

static void put_factors_in_mode(mr_buffer *words, const mr_pass_report *pass, bool native)
{
    size_t count = 0;
    for (size_t i = 0; i < pass->factor_count; i++) {
        if (pass->factors[i].native == native)
            mr_put_format(words, "%s %s", count++ ? "," : ";", pass->factors[i].name);
    }
    if (count)
        mr_put_format(words, " %s", mr_mode_name(native));
}

void mr_print_footer(mr_terminal *terminal, const mr_pass_report *pass, mr_buffer *words)
{
    double milliseconds = pass->wall_seconds * 1e3;
    mr_put_format(words, " at %s", mr_format_time(pass->now).text);
    put_factors_in_mode(words, pass, true);
    put_factors_in_mode(words, pass, false);
    mr_put_format(words, "; pass %.*f ms", milliseconds < 10 ? 2 : 0, milliseconds);
    mr_print_words(terminal, MR_FAINT, words);
}
