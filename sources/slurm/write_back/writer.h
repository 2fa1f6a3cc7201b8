/* Writes site factors to Slurm through scontrol, one batch after each poll. The caller separates
 * `manual` in the polled jobs, scores them, prepares the batch and sends it. A poll must not
 * overlap a send. */
#pragma once

#include "sources/slurm/write_back/manual_values.h"
#include "sources/slurm/write_back/sender.h"

#define MR_RETRY_SECONDS 2
#define MR_SCRONTAB_NOTE                                                                           \
    "scrontab jobs are skipped: scontrol cannot modify them, so only the plugin reaches them"
/* A format, for the updates a second. */
#define MR_RATE_LIMIT_NOTE                                                                         \
    "keeping to Slurm's rate limit (rl_enable) with %g updates a second: root and SlurmUser are "  \
    "exempt"

/* Start from a zeroed struct, and set `role` and `dry_run`. */
typedef struct {
    const char *role; /* How this writer is named to another that finds the lock held. */
    bool dry_run;     /* A dry run takes no lock and saves nothing. */
    char *directory;  /* The state file's directory, set while the writer holds the lock. */
    int lock_fd;
    bool has_state_file; /* The directory had a state file before this batch. */
    mr_manual_values manual;
    mr_write_plan plan;
    mr_send_result sent; /* What became of `plan`. */
    uint64_t batches;
    mr_failed_writes failed;
    mr_slurm_config settings;
    bool is_rate_limited; /* Slurm's limit on requests has lowered `settings.write_rate`. */
} mr_site_writer;

/* Takes the lock if necessary, and separates `manual` in the jobs of `engine`. If something else
 * sets site factors, it releases the lock and fails with MR_EEXIST. */
int mr_site_writer_separate_manual(mr_site_writer *writer, mr_engine *engine,
                                   const mr_source *source, const mr_config *config, mr_error *err);
/* Fills `plan` from the jobs, now scored in `engine`, and saves the state file. A batch holds
 * what can be sent in `seconds` or, when `clearing`, everything. */
int mr_site_writer_prepare(mr_site_writer *writer, mr_engine *engine, bool clearing, double seconds,
                           mr_error *err);
/* Sends the batch, unless `cancel_fd` becomes readable first, and fills `sent`. Another thread may
 * call it: it modifies only `sent` and the outcomes in `plan`. */
void mr_site_writer_send(mr_site_writer *writer, int cancel_fd);
/* Returns -1 if Slurm turned down part of the batch, and says what it lacks. A job that has ended
 * meanwhile is not an error. MR_ESTATE means that a retry may succeed. */
int mr_site_writer_check(const mr_site_writer *writer, mr_error *err);
/* Counts the jobs that needed a write in this batch, and have not had it. */
size_t mr_site_writer_behind(const mr_site_writer *writer);
void mr_site_writer_close(mr_site_writer *writer);
