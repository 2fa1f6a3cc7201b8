/* For `replay` and `tune`: reads the log and the configurations that the options name. */
#pragma once

#include "cli/options.h"
#include "replay/simulate.h"
#include "replay/slurm/cluster_replay.h"
#include "replay/warning_list.h"

#define MR_TAKES_LOG                                                                               \
    (MR_TAKES(CONFIG) | MR_TAKES(CPUS) | MR_TAKES(COLUMNS) | MR_TAKES(USE_RUN_TIMES) |             \
     MR_TAKES(BACKFILL) | MR_TAKES(EVERY) | MR_TAKES(INTERPRET) | MR_TAKES(SLURM_DIR) |            \
     MR_TAKES(SLURM) | MR_TAKES(MODEL) | MR_TAKES(HISTORY) | MR_TAKES(RUNS) | MR_TAKES(SEED))

typedef struct {
    const char *name; /* The log's name, for messages. */
    mr_job_log log;
    mr_replay_settings settings;        /* From --backfill and --every. */
    mr_config *configs[MR_CONFIGS_MAX]; /* One for each -c. */
    mr_warning_list warnings;

    mr_source *slurm;   /* From --slurm-dir or --slurm, or NULL. */
    bool is_on_cluster; /* The rest is for the model of Slurm. */
    mr_cluster_log cluster_log;
    mr_time history; /* From --history, or 0. */
    size_t runs;     /* Of each configuration. */
    uint64_t seed;
} mr_replay_input;

/* An mr_log that prints a warning, and adds it to the mr_warning_list that `list` points to. Every
 * warning of a replay goes through it, so that the report has them all. */
void mr_say_and_keep(void *list, const char *message);

/* Fills a zeroed input, which must be closed even after a failure. Prints any error, and which jobs
 * are skipped. */
mr_exit mr_open_replay_input(const mr_arguments *arguments, mr_replay_input *source);
void mr_close_replay_input(mr_replay_input *source);

/* Parses --history, which must be given. */
mr_exit mr_read_history_option(const mr_arguments *arguments, mr_time *span);

/* Whether writing to `path` would destroy the log or a configuration. */
bool mr_is_input(const mr_arguments *arguments, const char *path);
