/* Where a queue comes from: a job file, a Slurm snapshot or a live cluster. Opening it, making
 * rules and reading jobs are separate steps, and the last two may be repeated, as a reload needs.
 */
#ifndef MR_SOURCES_SOURCE_H
#define MR_SOURCES_SOURCE_H

#include "conf/config.h"
#include "formats/job_file/job_file.h"
#include "sources/slurm/cluster/cluster.h"
#include "sources/slurm/command.h"

typedef enum {
    MR_SOURCE_JOB_FILE, /* Any that mr_read_job_file reads, and `squeue --json`. */
    MR_SOURCE_SNAPSHOT,
    MR_SOURCE_LIVE, /* A snapshot that is taken as the source is opened. It has no path. */
    MR_SOURCE_NONE, /* No jobs and no rules: they come in another way. The path only names it. */
} mr_source_kind;

typedef struct mr_source mr_source;

/* Reads what a snapshot says of its cluster, but no jobs: open it again to see changes there.
 * `limits` are for a live source. Notes go to `log`, which may be NULL. On failure: NULL. */
mr_source *mr_source_open(mr_source_kind kind, const char *path, const mr_run_limits *limits,
                          mr_log log, void *log_data, mr_error *err);
/* Those that `config`, which may be NULL, sets for Slurm's commands. */
mr_run_limits mr_source_limits(const mr_config *config);
/* Accepts NULL. Rules made from the source outlive it. */
void mr_source_close(mr_source *source);

/* `progress` is then told now and then how many jobs have been submitted. */
void mr_source_watch(mr_source *source, void (*progress)(const mr_source *source, size_t jobs));

/* In a few words, for people who may not know its folder. */
const char *mr_source_name(const mr_source *source);
/* The moment that a snapshot shows. A job file has none, and gives `otherwise`. */
mr_time mr_source_time(const mr_source *source, mr_time otherwise);

/* NULL unless it is a saved snapshot. */
const char *mr_source_snapshot_dir(const mr_source *source);
/* NULL for a job file. */
const mr_cluster *mr_source_cluster(const mr_source *source);
/* The ids that sprio listed, whose `manual` is Slurm's SITE and not a mere 0. NULL for a file. */
const mr_symbols *mr_source_listed(const mr_source *source);

bool mr_source_has_rules(const mr_source *source);
/* New rules: the source's own, if it has any, under `config`, which may be NULL. */
mr_rules *mr_source_rules(const mr_source *source, const mr_config *config,
                          const mr_options *options, mr_error *err);
/* The same without the site factors, and without a word to any log. */
mr_rules *mr_source_builtin_rules(const mr_source *source, const mr_config *config, mr_error *err);

/* Gives `sink` each job that has not ended. Standard input can be read only once. */
int mr_source_jobs(const mr_source *source, mr_job_sink sink, void *data, mr_error *err);
/* An engine without rules that only holds them. On failure: NULL. */
mr_engine *mr_source_hold_jobs(const mr_source *source, mr_error *err);
/* Submits each of them at `now`. After a failure, those before it remain. */
int mr_source_submit(const mr_source *source, mr_engine *engine, mr_time now, mr_error *err);

#endif
