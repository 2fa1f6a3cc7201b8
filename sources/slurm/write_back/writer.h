/* Writes site factors to Slurm through scontrol, one batch after each poll. The caller separates
 * `manual` in the polled jobs, scores them, prepares the batch and sends it. A poll must not
 * overlap a send. */
#pragma once

#include "sources/slurm/write_back/manual_values.h"
#include "sources/slurm/write_back/plan.h"

#define MR_RETRY_SECONDS 2

/* Start from a zeroed struct, and set `role` and `dry_run`. */
typedef struct {
    const char *role; /* How this writer is named to another that finds the lock held. */
    bool dry_run;     /* A dry run takes no lock and saves nothing. */
    char *directory;  /* The state file's directory, set while the writer holds the lock. */
    int lock_fd;
    bool has_state_file; /* The directory had a state file before this batch. */
    mr_manual_values manual;
    mr_write_plan plan;
    mr_buffer commands; /* The batch, as input for scontrol. */
    mr_slurm_config settings;
} mr_site_writer;

/* Takes the lock if necessary, and separates `manual` in the jobs of `engine`. If something else
 * sets site factors, it releases the lock and fails with MR_EEXIST. */
int mr_site_writer_separate_manual(mr_site_writer *writer, mr_engine *engine,
                                   const mr_source *source, const mr_config *config, mr_error *err);
/* Fills `commands` from the jobs, now scored in `engine`, and saves the state file. A batch holds
 * what can be sent in `seconds` or, when `clearing`, everything. */
int mr_site_writer_prepare(mr_site_writer *writer, mr_engine *engine, bool clearing, double seconds,
                           mr_error *err);
/* Sends the batch, unless `cancel_fd` becomes readable first. It does not modify the writer, so
 * another thread may call it. A job that has ended meanwhile is not an error. MR_ESTATE means that
 * Slurm was still recording a job in its database, and a retry should succeed. */
int mr_site_writer_send(const mr_site_writer *writer, int cancel_fd, mr_error *err);
void mr_site_writer_close(mr_site_writer *writer);
