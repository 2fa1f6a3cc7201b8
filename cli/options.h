/* The command line: which options there are, which command takes which, and the help for both. */
#pragma once

#include "cli/output/terminal.h"

typedef enum {
    MR_EXIT_DONE,
    MR_EXIT_BAD_INPUT, /* Also for a check that failed. */
    MR_EXIT_USAGE,
    MR_EXIT_POLICY_FAILED, /* The queue was ranked, but a policy failed for some jobs. */
} mr_exit;

/* In the order in which help lists them. */
typedef enum {
    MR_OPT_JOBS,
    MR_OPT_SLURM_DIR,
    MR_OPT_SLURM,
    MR_OPT_FEED,
    MR_OPT_TOKEN_FILE,
    MR_OPT_HISTORY_FILE,
    MR_OPT_CONFIG,
    MR_OPT_NOW,
    MR_OPT_TOP,
    MR_OPT_USER,
    MR_OPT_ACCOUNT,
    MR_OPT_PARTITION,
    MR_OPT_VS,
    MR_OPT_TRY,
    MR_OPT_SHOW,
    MR_OPT_LISTEN,
    MR_OPT_MODEL,
    MR_OPT_HISTORY,
    MR_OPT_RUNS,
    MR_OPT_CPUS,
    MR_OPT_COLUMNS,
    MR_OPT_USE_RUN_TIMES,
    MR_OPT_BACKFILL,
    MR_OPT_EVERY,
    MR_OPT_VARY,
    MR_OPT_GOAL,
    MR_OPT_LIMIT,
    MR_OPT_FIT,
    MR_OPT_TRIALS,
    MR_OPT_SEED,
    MR_OPT_THREADS,
    MR_OPT_OUTPUT,
    MR_OPT_FOR,
    MR_OPT_WRITE_BACK,
    MR_OPT_DRY_RUN,
    MR_OPT_BY,
    MR_OPT_REPORT,
    MR_OPT_JOBS_CSV,
    MR_OPT_TRACE,
    MR_OPT_ACTIVITY,
    MR_OPT_FORMAT,
    MR_OPT_INTERPRET,
    MR_OPT_HELP,
    MR_OPT_COUNT,
} mr_option;

#define MR_TAKES(option) (UINT64_C(1) << MR_OPT_##option)
#define MR_TAKES_SOURCE                                                                            \
    (MR_TAKES(JOBS) | MR_TAKES(SLURM_DIR) | MR_TAKES(SLURM) | MR_TAKES(CONFIG) | MR_TAKES(NOW) |   \
     MR_TAKES(INTERPRET))

typedef enum { MR_AS_TABLE, MR_AS_JSON, MR_AS_CSV, MR_AS_SPRIO } mr_output_format;

#define MR_CONFIGS_MAX 16

#define MR_REPEATS_MAX 32

/* Every value of an option that may be repeated, in order. */
typedef struct {
    const char *values[MR_REPEATS_MAX];
    size_t count;
} mr_repeated;

typedef struct mr_command mr_command;

typedef struct {
    const mr_command *command;
    const char *operand;                 /* NULL if none is given. */
    const char *values[MR_OPT_COUNT];    /* NULL if not given; "" for a switch that is. */
    const char *configs[MR_CONFIGS_MAX]; /* Every -c, in order; `values` has the first. */
    size_t config_count;
    mr_repeated ranges; /* --vary. */
    mr_repeated limits;
    mr_output_format format;
    size_t top; /* SIZE_MAX if not given. */
} mr_arguments;

typedef struct {
    const char *purpose;
    const char *arguments;
} mr_usage_example;

struct mr_command {
    const char *name;     /* One word, or two as in "slurm capture". */
    const char *synopsis; /* What follows the name. */
    const char *summary;
    const char *details;
    const char *operand; /* What its one operand is, as in "a job id"; NULL if it takes none. */
    bool needs_operand;
    bool takes_many_configs;
    uint64_t options;    /* A union of MR_TAKES bits. Every command takes --help. */
    const char *formats; /* For --format, as in "table or json"; NULL if it has them all. */
    mr_usage_example examples[6];
    mr_exit (*run)(const mr_arguments *arguments, mr_terminal *terminal);
};

/* Parses `argv`, which starts with the command's name. On an error it prints a message and returns
 * MR_EXIT_USAGE. */
mr_exit mr_parse_arguments(const mr_command *command, int argc, char **argv,
                           mr_arguments *arguments);

/* Prints the error and where to find help. `command` may be NULL. Returns MR_EXIT_USAGE. */
mr_exit mr_usage_error(const mr_command *command, const char *format, ...) MR_PRINTF(2, 3);
/* Prints the error, and returns MR_EXIT_BAD_INPUT. */
mr_exit mr_bad_input(const mr_error *err);

void mr_put_help(mr_buffer *out, const mr_command *command);
void mr_put_example(mr_buffer *out, const mr_command *command, size_t index);
