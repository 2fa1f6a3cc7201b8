#include "cli/options.h"

#include "formats/io/text.h"
#include "formats/values/units.h"

#include <getopt.h>
#include <stdarg.h>
#include <string.h>

static const struct {
    const char *name;
    const char *value; /* NULL for a switch. */
    const char *help;
    char letter;
} options[MR_OPT_COUNT] = {
    [MR_OPT_JOBS] = {"jobs", "FILE", "CSV, JSON Lines or squeue --json; gzip or not; - is stdin",
                     0},
    [MR_OPT_SLURM_DIR] = {"slurm-dir", "DIR", "a snapshot of a Slurm cluster", 0},
    [MR_OPT_SLURM] = {"slurm", NULL, "the live cluster, through Slurm's commands in PATH", 0},
    [MR_OPT_FEED] = {"feed", "STATE.db", "take jobs over HTTP, and keep them in this file", 0},
    [MR_OPT_TOKEN_FILE] = {"token-file", "FILE",
                           "holds the token that the feed's clients must send", 0},
    [MR_OPT_HISTORY_FILE] = {"history", "FILE.db",
                             "the file in which `serve` records each job's past", 0},
    [MR_OPT_CONFIG] = {"config", "FILE", "the configuration, in YAML", 'c'},
    [MR_OPT_NOW] = {"now", "TIME",
                    "Unix time, ISO 8601, or +6h after the default: the\n"
                    "snapshot's time, else the clock's",
                    0},
    [MR_OPT_TOP] = {"top", "N", "only the first N rows", 0},
    [MR_OPT_USER] = {"user", "NAMES", "only these users' jobs (names with commas)", 0},
    [MR_OPT_ACCOUNT] = {"account", "NAMES", "only these accounts' jobs", 0},
    [MR_OPT_PARTITION] = {"partition", "NAMES", "only the rows in these partitions", 0},
    [MR_OPT_VS] = {"vs", "ID", "say why one job is ahead, and when that changes", 0},
    [MR_OPT_TRY] = {"try", "CHANGES",
                    "as in time_limit=2h,nodes=4; also partition, qos, account,\n"
                    "cpus, gpus and memory; for a new job, user and no ID",
                    0},
    [MR_OPT_SHOW] = {"show", NULL, "print the kernel of each native policy", 0},
    [MR_OPT_LISTEN] = {"listen", "ADDRESS",
                       "HOST:PORT or unix:PATH; by default 127.0.0.1:8470;\n"
                       "port 0 picks one",
                       0},
    [MR_OPT_MODEL] = {"model", "KIND", "slurm (the default with a cluster) or pool, of like CPUs",
                      0},
    [MR_OPT_HISTORY] = {"history", "TIME", "the jobs of this long before the snapshot, as in 90d",
                        0},
    [MR_OPT_RUNS] = {"runs", "N", "runs of each configuration in the Slurm model; by default 8", 0},
    [MR_OPT_CPUS] = {"cpus", "N", "the machine's size; else the configuration's or the log's", 0},
    [MR_OPT_COLUMNS] = {"columns", "NAMES", "sacct's --format, for a dump with no header", 0},
    [MR_OPT_USE_RUN_TIMES] = {"use-run-times", NULL,
                              "a job with no time limit takes its run time as one", 0},
    [MR_OPT_BACKFILL] = {"backfill", "KIND", "easy (the default) or none", 0},
    [MR_OPT_EVERY] = {"every", "TIME", "rescore this often, as in 5m; by default at each event", 0},
    [MR_OPT_VARY] = {"vary", "RANGE", "NAME=LOW..HIGH, as in xfactor.min_time=1m..4h; repeatable",
                     0},
    [MR_OPT_GOAL] = {"goal", "MEASURE", "what to lower; by default mean_bounded_slowdown", 0},
    [MR_OPT_LIMIT] = {"limit", "LIMIT",
                      "MEASURE=base, =first_come, =base+10% or =3d; repeatable;\n"
                      "or none; by default max_wait=base: no longer than under -c",
                      0},
    [MR_OPT_FIT] = {"fit", "PERCENT", "the part of the jobs that the search sees; by default 50%",
                    0},
    [MR_OPT_TRIALS] = {"trials", "N",
                       "how many replays to try; by default 1000, or 100 in the\n"
                       "Slurm model",
                       0},
    [MR_OPT_SEED] = {"seed", "N", "the seed of the search and of the jitter; by default 1", 0},
    [MR_OPT_THREADS] = {"threads", "N", "by default one for each core; the result is the same", 0},
    [MR_OPT_OUTPUT] = {"output", "FILE", "save the configuration with the winning values", 'o'},
    [MR_OPT_FOR] = {"for", "USE",
                    "watch, write-back or plugin; by default watch, and the\n"
                    "plugin too if Slurm is set to load it",
                    0},
    [MR_OPT_WRITE_BACK] = {"write-back", NULL,
                           "set each job's SiteFactor in Slurm, through scontrol", 0},
    [MR_OPT_DRY_RUN] = {"dry-run", NULL, "print scontrol's commands instead of running them", 0},
    [MR_OPT_BY] = {"by", "KINDS",
                   "also by size, time_limit, user, account, partition or qos\n"
                   "(with commas)",
                   0},
    [MR_OPT_REPORT] = {"report", "FILE", "write one HTML page with plots", 0},
    [MR_OPT_JOBS_CSV] = {"jobs-csv", "FILE", "write each job's start and wait under each -c", 0},
    [MR_OPT_TRACE] = {"trace", "FILE", "write nsubmitted and nready as a Paje trace", 0},
    [MR_OPT_ACTIVITY] = {"activity", "FILE", "write them as StarPU's activity.data", 0},
    [MR_OPT_FORMAT] = {"format", "FORMAT", NULL, 0},
    [MR_OPT_INTERPRET] = {"interpret", NULL, "run policies in the Lua interpreter, not as kernels",
                          0},
    [MR_OPT_HELP] = {"help", NULL, "print this help", 'h'},
};

static const char *const format_names[] = {
    [MR_AS_TABLE] = "table", [MR_AS_JSON] = "json", [MR_AS_CSV] = "csv", [MR_AS_SPRIO] = "sprio"};

/* getopt_long reports an option by its letter or, failing that, by this plus its index. */
enum { FIRST_CODE = 256, HELP_COLUMN = 21 };

static int code_of(size_t option)
{
    return options[option].letter ? options[option].letter : FIRST_CODE + (int)option;
}

static mr_option option_of(int code)
{
    size_t option = 0;
    while (option < MR_OPT_COUNT && code_of(option) != code)
        option++;
    return (mr_option)option;
}

static bool takes(const mr_command *command, size_t option)
{
    return option == MR_OPT_HELP || (command->options >> option & 1);
}

mr_exit mr_usage_error(const mr_command *command, const char *format, ...)
{
    char problem[512];
    va_list values;
    va_start(values, format);
    vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    mr_say("%s", problem);
    fprintf(stderr, "Try 'moonrank %s%s--help' for examples.\n", command ? command->name : "",
            command ? " " : "");
    return MR_EXIT_USAGE;
}

mr_exit mr_bad_input(const mr_error *err)
{
    mr_say("%s", err->text);
    return MR_EXIT_BAD_INPUT;
}

typedef struct {
    struct option names[MR_OPT_COUNT + 1];
    char letters[2 * MR_OPT_COUNT + 3];
} getopt_tables;

static void list_options(const mr_command *command, getopt_tables *tables)
{
    /* "-" keeps operands in their place whatever the environment says; ":" silences getopt. */
    *tables = (getopt_tables){.letters = "-:"};
    struct option *name = tables->names;
    char *letter = tables->letters + strlen(tables->letters);
    for (size_t i = 0; i < MR_OPT_COUNT; i++) {
        if (!takes(command, i))
            continue;
        int has_value = options[i].value ? required_argument : no_argument;
        *name++ = (struct option){options[i].name, has_value, NULL, code_of(i)};
        if (options[i].letter)
            *letter++ = options[i].letter;
        if (options[i].letter && options[i].value)
            *letter++ = ':';
    }
}

static mr_exit take_operand(mr_arguments *arguments, const char *word)
{
    const mr_command *command = arguments->command;
    if (!command->operand || arguments->operand)
        return mr_usage_error(command, "unexpected argument '%s': use moonrank %s %s", word,
                              command->name, command->synopsis);
    arguments->operand = word;
    return MR_EXIT_DONE;
}

static mr_exit take_option(mr_arguments *arguments, mr_option option, const char *value)
{
    const char *name = options[option].name;
    if (!options[option].value) {
        arguments->values[option] = "";
        return MR_EXIT_DONE;
    }
    if (!value || !*value)
        return mr_usage_error(arguments->command, "--%s needs a value: --%s %s", name, name,
                              options[option].value);
    if (option == MR_OPT_VARY || option == MR_OPT_LIMIT) {
        mr_repeated *list = option == MR_OPT_VARY ? &arguments->ranges : &arguments->limits;
        if (list->count == MR_REPEATS_MAX)
            return mr_usage_error(arguments->command, "--%s is given more than %d times", name,
                                  MR_REPEATS_MAX);
        list->values[list->count++] = value;
        return MR_EXIT_DONE;
    }
    if (option == MR_OPT_CONFIG) {
        if (arguments->config_count == MR_CONFIGS_MAX)
            return mr_usage_error(arguments->command, "--config is given more than %d times",
                                  MR_CONFIGS_MAX);
        arguments->configs[arguments->config_count++] = value;
        if (arguments->values[option] && arguments->command->takes_many_configs)
            return MR_EXIT_DONE;
    }
    if (arguments->values[option])
        return mr_usage_error(arguments->command, "--%s is given twice: '%s' and '%s'", name,
                              arguments->values[option], value);
    arguments->values[option] = value;
    return MR_EXIT_DONE;
}

/* getopt_long takes any unique beginning of a name, which a later option would make ambiguous. */
static mr_exit check_spelling(const mr_command *command, const char *word)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    mr_suggestion suggestion = {.wrong = name};
    const char *completion = NULL;
    for (size_t i = 0; i < MR_OPT_COUNT; i++) {
        if (!takes(command, i))
            continue;
        if (strcmp(name, options[i].name) == 0)
            return MR_EXIT_DONE;
        if (strncmp(name, options[i].name, strlen(name)) == 0)
            completion = options[i].name;
        mr_suggest(&suggestion, options[i].name);
    }
    if (completion || suggestion.best)
        return mr_usage_error(command, "%s has no option '--%s': did you mean '--%s'?",
                              command->name, name, completion ? completion : suggestion.best);
    return mr_usage_error(command, "%s has no option '--%s'", command->name, name);
}

/* Acts on what getopt_long made of `word`. */
static mr_exit take_word(mr_arguments *arguments, int code, const char *word)
{
    const mr_command *command = arguments->command;
    if (code == 1)
        return take_operand(arguments, word);
    if (word[1] == '-' && check_spelling(command, word))
        return MR_EXIT_USAGE;
    if (code == ':')
        return take_option(arguments, option_of(optopt), NULL);
    if (code != '?')
        return take_option(arguments, option_of(code), optarg);
    if (word[1] == '-' && option_of(optopt) < MR_OPT_COUNT)
        return mr_usage_error(command, "--%s takes no value", options[option_of(optopt)].name);
    return mr_usage_error(command, "%s has no option '%s'", command->name, word);
}

static const char *formats_of(const mr_command *command)
{
    return command->formats ? command->formats : "table, json, csv or sprio";
}

static mr_exit read_format(mr_arguments *arguments)
{
    const char *name = arguments->values[MR_OPT_FORMAT];
    if (!name)
        return MR_EXIT_DONE;
    for (size_t i = 0; i < MR_COUNT(format_names); i++) {
        if (strcmp(name, format_names[i]) == 0 && strstr(formats_of(arguments->command), name)) {
            arguments->format = (mr_output_format)i;
            return MR_EXIT_DONE;
        }
    }
    return mr_usage_error(arguments->command, "--format: %s has no format '%s': use %s",
                          arguments->command->name, name, formats_of(arguments->command));
}

static mr_exit read_top(mr_arguments *arguments)
{
    const char *text = arguments->values[MR_OPT_TOP];
    int64_t count = 0;
    if (text && mr_parse_integer_in(text, 0, UINT32_MAX, &count, NULL) < 0)
        return mr_usage_error(arguments->command, "--top: '%s' is not a count, such as 20", text);
    arguments->top = text ? (size_t)count : SIZE_MAX;
    return MR_EXIT_DONE;
}

mr_exit mr_parse_arguments(const mr_command *command, int argc, char **argv,
                           mr_arguments *arguments)
{
    getopt_tables tables;
    list_options(command, &tables);
    *arguments = (mr_arguments){.command = command};
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        if (take_word(arguments, code, word))
            return MR_EXIT_USAGE;
    }
    for (; optind < argc; optind++) {
        if (take_operand(arguments, argv[optind]))
            return MR_EXIT_USAGE;
    }
    if (command->needs_operand && !arguments->operand && !arguments->values[MR_OPT_HELP])
        return mr_usage_error(command, "%s needs %s", command->name, command->operand);
    return read_format(arguments) ? MR_EXIT_USAGE : read_top(arguments);
}

static void put_option(mr_buffer *out, size_t option, const char *help)
{
    char letter[8] = "", head[HELP_COLUMN + 1];
    if (options[option].letter)
        snprintf(letter, sizeof letter, "-%c, ", options[option].letter);
    snprintf(head, sizeof head, "  %s--%s %s", letter, options[option].name,
             mr_or_empty(options[option].value));
    for (const char *line = help; *line; *head = '\0') {
        int length = (int)strcspn(line, "\n");
        mr_put_format(out, "%-*s%.*s\n", HELP_COLUMN, head, length, line);
        line += length + (line[length] != '\0');
    }
}

void mr_put_example(mr_buffer *out, const mr_command *command, size_t index)
{
    const mr_usage_example *example = &command->examples[index];
    mr_put_format(out, "  # %s\n  moonrank %s %s\n", example->purpose, command->name,
                  example->arguments);
}

void mr_put_help(mr_buffer *out, const mr_command *command)
{
    mr_put_format(out, "Usage: moonrank %s %s\n\n%s\n\nOptions:\n", command->name,
                  command->synopsis, command->details);
    char formats[64];
    snprintf(formats, sizeof formats, "%s; by default table", formats_of(command));
    for (size_t i = 0; i < MR_OPT_COUNT; i++) {
        if (takes(command, i))
            put_option(out, i, i == MR_OPT_FORMAT ? formats : options[i].help);
    }
    mr_put(out, "\nExamples:\n");
    for (size_t i = 0; i < MR_COUNT(command->examples) && command->examples[i].purpose; i++)
        mr_put_example(out, command, i);
}
