#include "cli/commands/commands.h"
#include "cli/output/tune_report.h"
#include "cli/ranked_queue.h"
#include "cli/replay_input.h"
#include "formats/io/text.h"
#include "sources/slurm/source.h"
#include "util/os/atomic_file.h"
#include "util/os/parallel_for.h"

#include <math.h>

enum { USUAL_TRIALS = 1000, USUAL_CLUSTER_TRIALS = 100, TRIALS_MAX = 100000, SUGGESTED_RANGES = 6 };

_Static_assert(MR_REPEATS_MAX <= MR_TUNED_VALUES_MAX, "every --vary fits");
_Static_assert(MR_REPEATS_MAX <= MR_LIMITS_MAX, "every --limit fits");

/* ---- Options -------------------------------------------------------------------------------- */

static void show_trials(size_t done, size_t trials)
{
    mr_show_progress("trial %zu of %zu", done, trials);
}

static int read_search(const char *const *values, mr_tune_search *search, mr_error *err)
{
    int64_t trials = USUAL_TRIALS, threads = (int64_t)mr_core_count(), seed = 1;
    if (values[MR_OPT_TRIALS] &&
        mr_parse_integer_in(values[MR_OPT_TRIALS], 1, TRIALS_MAX, &trials, err) < 0)
        return mr_fail_at(err, "--trials");
    if (values[MR_OPT_THREADS] &&
        mr_parse_integer_in(values[MR_OPT_THREADS], 1, MR_THREADS_MAX, &threads, err) < 0)
        return mr_fail_at(err, "--threads");
    if (values[MR_OPT_SEED] &&
        mr_parse_integer_in(values[MR_OPT_SEED], 0, UINT32_MAX, &seed, err) < 0)
        return mr_fail_at(err, "--seed");
    *search = (mr_tune_search){.trials = (size_t)trials,
                               .threads = (size_t)threads,
                               .seed = (uint64_t)seed,
                               .progress = show_trials};
    return 0;
}

static int read_fit(const char *text, double *fit, mr_error *err)
{
    char digits[32];
    int length = (int)strcspn(text, "%");
    snprintf(digits, sizeof digits, "%.*s", length, text);
    if (strcmp(text + length, "%") != 0 || mr_parse_number(digits, fit, NULL) < 0 || *fit <= 0 ||
        *fit >= 100)
        return mr_fail(err, MR_EINVAL, "--fit: '%s' is not a part of the log, such as 50%%",
                       mr_excerpt(text).text);
    *fit /= 100;
    return 0;
}

static int read_limits(const mr_arguments *arguments, mr_tuning *tuning, mr_error *err)
{
    const mr_repeated *given = &arguments->limits;
    if (!given->count)
        return mr_parse_limit("max_wait=base", &tuning->limits[tuning->limit_count++], err);
    if (given->count == 1 && strcmp(given->values[0], "none") == 0)
        return 0;
    for (size_t i = 0; i < given->count; i++) {
        if (mr_parse_limit(given->values[i], &tuning->limits[tuning->limit_count++], err) < 0)
            return mr_fail_at(err, "--limit");
    }
    return 0;
}

static int read_options(const mr_arguments *arguments, mr_tuning *tuning, mr_error *err)
{
    const char *const *values = arguments->values;
    const char *output = values[MR_OPT_OUTPUT];
    if (!values[MR_OPT_CONFIG])
        return mr_fail(err, MR_EINVAL, "tune needs a configuration to start from: -c BASE.yaml");
    if (output && mr_is_input(arguments, output))
        return mr_fail(err, MR_EINVAL, "-o %s would overwrite what tune reads: name a new file",
                       output);
    if (values[MR_OPT_GOAL] && mr_parse_objective(values[MR_OPT_GOAL], &tuning->goal, err) < 0)
        return mr_fail_at(err, "--goal");
    if (read_fit(values[MR_OPT_FIT] ? values[MR_OPT_FIT] : "50%", &tuning->fit, err) < 0 ||
        read_limits(arguments, tuning, err) < 0)
        return -1;
    return read_search(values, &tuning->search, err);
}

static int read_ranges(const mr_arguments *arguments, const mr_tunables *tunables,
                       mr_tuning *tuning, mr_error *err)
{
    for (size_t i = 0; i < arguments->ranges.count; i++) {
        mr_tune_range *range = &tuning->ranges[tuning->range_count++];
        if (mr_parse_range(arguments->ranges.values[i], tunables, range, err) < 0)
            return -1;
        for (const mr_tune_range *earlier = tuning->ranges; earlier < range; earlier++) {
            if (earlier->tunable.name == range->tunable.name)
                return mr_fail(err, MR_EINVAL, "%s has two ranges: give one", range->tunable.name);
        }
    }
    return 0;
}

/* ---- Without --vary ------------------------------------------------------------------------- */

static void put_shell_word(mr_buffer *out, const char *word)
{
    bool needs_quotes = word[strcspn(word, " \t\"'`$&|;<>()*?[]{}#~!\\")] != '\0';
    mr_buffer quoted = {0};
    for (const char *at = word; *at; at++)
        *at == '\'' ? mr_put(&quoted, "'\\''") : mr_put_char(&quoted, *at);
    mr_put(out, needs_quotes ? " '" : " ");
    mr_put_printable(out, mr_buffer_text(&quoted));
    mr_put(out, needs_quotes ? "'" : "");
    mr_buffer_finish_scratch(out, &quoted);
}

/* Repeats the options that are needed to read the log. */
static void put_log_options(mr_buffer *out, const char *const *values)
{
    const mr_pair given[] = {{" --slurm-dir", values[MR_OPT_SLURM_DIR]},
                             {" --history", values[MR_OPT_HISTORY]},
                             {" --model", values[MR_OPT_MODEL]},
                             {" --cpus", values[MR_OPT_CPUS]},
                             {" --columns", values[MR_OPT_COLUMNS]}};
    for (size_t i = 0; i < MR_COUNT(given); i++) {
        if (given[i].value) {
            mr_put(out, given[i].name);
            put_shell_word(out, given[i].value);
        }
    }
    mr_put(out, values[MR_OPT_SLURM] ? " --slurm" : "");
    mr_put(out, values[MR_OPT_USE_RUN_TIMES] ? " --use-run-times" : "");
}

/* Suggests from a tenth of the present value to ten times it, if there is a present value. */
static void put_suggested_range(mr_buffer *out, const mr_tunable *tunable)
{
    static const double usual[][2] = {[MR_TUNABLE_WHOLE] = {0, 10000},
                                      [MR_TUNABLE_NUMBER] = {0, 1},
                                      [MR_TUNABLE_DURATION] = {3600, 604800}};
    double low = usual[tunable->kind][0], high = usual[tunable->kind][1];
    if (isfinite(tunable->value) && tunable->value != 0) {
        low = fmin(tunable->value / 10, tunable->value * 10);
        high = fmax(tunable->value / 10, tunable->value * 10);
    }
    if (tunable->kind == MR_TUNABLE_WHOLE) {
        low = floor(low);
        high = fmin(high, UINT32_MAX);
    }
    char range[512];
    snprintf(range, sizeof range, "%s=%s..%s", tunable->name,
             mr_format_tunable(tunable->kind, low).text,
             mr_format_tunable(tunable->kind, high).text);
    mr_put(out, " \\\n    --vary");
    put_shell_word(out, range);
}

static bool is_builtin(const mr_tunable *tunable)
{
    return strcmp(tunable->place.keys[0], "priority") == 0;
}

static bool is_weight(const mr_tunable *tunable)
{
    const char *dot = strchr(tunable->name, '.');
    return is_builtin(tunable) ? tunable->kind == MR_TUNABLE_WHOLE
                               : dot && strcmp(dot, ".weight") == 0;
}

/* A weight that stands alone scales every priority alike, so it is no use to vary. */
static void put_suggested_ranges(mr_buffer *out, const mr_tunables *tunables)
{
    const mr_tunable *end = tunables->items + tunables->count;
    size_t weights = 0, suggested = 0;
    for (const mr_tunable *tunable = tunables->items; tunable < end; tunable++)
        weights += is_weight(tunable) && tunable->value != 0;
    for (const mr_tunable *tunable = tunables->items; tunable < end; tunable++) {
        bool matters = !is_builtin(tunable) &&
                       (tunable->kind == MR_TUNABLE_DURATION || isfinite(tunable->value));
        if (is_weight(tunable))
            matters = tunable->value != 0 ? weights > 1 : !suggested;
        if (matters && suggested++ < SUGGESTED_RANGES)
            put_suggested_range(out, tunable);
    }
}

static mr_exit offer_tunables(const mr_arguments *arguments, const mr_tunables *tunables)
{
    mr_say("tune needs --vary NAME=LOW..HIGH. These can be varied, and are now:");
    mr_buffer out = {.file = stderr};
    size_t widest = 0;
    for (size_t i = 0; i < tunables->count; i++)
        widest = MR_MAX(widest, mr_display_width(tunables->items[i].name));
    for (const mr_tunable *tunable = tunables->items; tunable < tunables->items + tunables->count;
         tunable++) {
        mr_put(&out, "  ");
        mr_put_repeated(&out, ' ', widest + 2 - mr_put_fitted(&out, tunable->name, widest));
        mr_put_format(&out, "%s\n", mr_format_tunable(tunable->kind, tunable->value).text);
    }
    mr_put(&out, "For example:\n  moonrank tune");
    if (arguments->operand)
        put_shell_word(&out, arguments->operand);
    mr_put(&out, " -c");
    put_shell_word(&out, arguments->values[MR_OPT_CONFIG]);
    put_log_options(&out, arguments->values);
    put_suggested_ranges(&out, tunables);
    mr_put_char(&out, '\n');
    mr_buffer_flush(&out, NULL);
    mr_buffer_clear(&out);
    return MR_EXIT_USAGE;
}

/* ---- Tuning --------------------------------------------------------------------------------- */

/* With `is_dry_run` it only checks, before a long search, that the directory exists. */
static int save(const mr_config *config, const char *path, bool is_dry_run, mr_error *err)
{
    mr_buffer text = {0};
    int result = path ? mr_config_copy_text(config, path, &text, err) : 0;
    if (path && result == 0 && !is_dry_run)
        result = mr_save_file(path, &text, MR_USUAL_MODE, err);
    mr_buffer_clear(&text);
    return result;
}

static mr_exit search(const mr_arguments *arguments, mr_terminal *terminal, const mr_tuning *tuning)
{
    const char *path = arguments->values[MR_OPT_OUTPUT];
    mr_tuned tuned = {0};
    mr_error err;
    int result = save(tuning->base, path, true, &err) < 0 ? -1 : mr_tune(tuning, &tuned, &err);
    mr_end_progress();
    if (result == 0) {
        if (tuned.failed_trials)
            mr_say("%zu of %zu trials failed and were passed over; the first: %s",
                   tuned.failed_trials, tuning->search.trials, tuned.failure.text);
        /* What the search found is worth printing even if it cannot be saved. */
        result = save(tuned.winner, path, false, &err);
        if (arguments->format == MR_AS_JSON)
            mr_json_tuned(&terminal->out, tuning, &tuned, result == 0 ? path : NULL);
        else
            mr_print_tuned(terminal, tuning, &tuned, result == 0 ? path : NULL);
    }
    mr_config_free(tuned.winner);
    return result < 0 ? mr_bad_input(&err) : MR_EXIT_DONE;
}

static mr_exit tune(const mr_arguments *arguments, mr_terminal *terminal, mr_tuning *tuning)
{
    mr_tunables tunables = {0};
    mr_error err;
    mr_exit status;
    const mr_source *slurm = tuning->log->source;
    mr_settings below = slurm ? mr_slurm_snapshot_cluster(mr_slurm_snapshot_of(slurm))->settings
                              : mr_settings_defaults();
    if (mr_list_tunables(tuning->base, &below, &tunables, &err) < 0)
        status = mr_bad_input(&err);
    else if (!arguments->ranges.count)
        status = offer_tunables(arguments, &tunables);
    else if (read_ranges(arguments, &tunables, tuning, &err) < 0)
        status = mr_usage_error(arguments->command, "--vary: %s", err.text);
    else
        status = search(arguments, terminal, tuning);
    mr_tunables_clear(&tunables);
    return status;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    mr_tuning tuning = {.options = mr_library_options(arguments)};
    mr_error err;
    if (read_options(arguments, &tuning, &err) < 0)
        return mr_usage_error(arguments->command, "%s", err.text);
    mr_replay_input source = {0};
    mr_exit status = mr_open_replay_input(arguments, &source);
    if (status == MR_EXIT_DONE) {
        tuning.log = &source.log;
        tuning.base = source.configs[0];
        tuning.settings = source.settings;
        tuning.cluster_log = source.is_on_cluster ? &source.cluster_log : NULL;
        tuning.runs = source.runs;
        if (source.is_on_cluster && !arguments->values[MR_OPT_TRIALS])
            tuning.search.trials = USUAL_CLUSTER_TRIALS;
        status = tune(arguments, terminal, &tuning);
    }
    mr_close_replay_input(&source);
    return status;
}

const mr_command mr_tune_command = {
    .name = "tune",
    .synopsis = "[LOG] -c BASE.yaml --vary NAME=LOW..HIGH... [OPTIONS]",
    .summary = "search a job log for better weights and parameters",
    .details = "Replays the earlier part of a log under many values of the weights and\n"
               "parameters that you name. Then it tries the best on the later part, which the\n"
               "search never saw, and says whether the gain and the limits carry over.\n"
               "A MEASURE is mean_bounded_slowdown, mean_wait, median_wait, p95_wait or max_wait.",
    .operand = "a job log",
    .options = MR_TAKES_LOG | MR_TAKES(VARY) | MR_TAKES(GOAL) | MR_TAKES(LIMIT) | MR_TAKES(FIT) |
               MR_TAKES(TRIALS) | MR_TAKES(THREADS) | MR_TAKES(OUTPUT) | MR_TAKES(FORMAT),
    .formats = "table or json",
    .examples = {{"The best balance of two weights, saved as a configuration",
                  "jobs.swf -c site.yaml --vary age=0..10000 --vary job_size=0..10000 -o new.yaml"},
                 {"The same on a model of the cluster, from slurm capture --history",
                  "--slurm-dir snapshot -c site.yaml --vary age=0..10000"},
                 {"What can be varied", "jobs.swf -c site.yaml"},
                 {"The lowest mean wait, with no job waiting over three days",
                  "jobs.swf -c site.yaml --vary xfactor.weight=10..10000 \\\n"
                  "    --goal mean_wait --limit max_wait=3d"}},
    .run = run,
};
