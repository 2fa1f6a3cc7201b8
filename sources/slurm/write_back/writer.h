/* Sets Slurm's site factors through scontrol, in rounds. Each round follows a reading of Slurm:
 * split that reading's jobs, score them, prepare, and send. No reading may overlap a sending. */
#ifndef MR_SOURCES_SLURM_WRITE_BACK_WRITER_H
#define MR_SOURCES_SLURM_WRITE_BACK_WRITER_H

#include "sources/slurm/write_back/manual.h"
#include "sources/slurm/write_back/plan.h"

#define MR_RETRY_SECONDS 2

/* Start from a zeroed one, with the first two set. */
typedef struct {
    const char *role; /* Names it to a second writer. */
    bool dry_run;     /* It takes no lock and saves nothing. */
    char *directory;  /* Set while it may write. */
    int lock_fd;
    bool has_state_file; /* The folder had one before this round. */
    mr_manual_values manual;
    mr_write_plan plan;
    mr_buffer commands; /* Of the round. */
    mr_slurm_config settings;
} mr_site_writer;

/* Takes the lock if it lacks it, and splits the jobs that `engine` holds. If something else writes,
 * it gives the lock up and fails with MR_EEXIST. */
int mr_site_writer_separate_manual(mr_site_writer *writer, mr_engine *engine,
                                   const mr_source *source, const mr_config *config, mr_error *err);
/* Fills `commands` for those jobs, now scored in `engine`, and saves the book. A round holds what
 * can be sent in `seconds`; when `clearing`, all. */
int mr_site_writer_prepare(mr_site_writer *writer, mr_engine *engine, bool clearing, double seconds,
                           mr_error *err);
/* Sends them, unless `cancel_fd` becomes readable first. It changes nothing in the writer, so
 * another thread may do it. That a job has ended meanwhile is no failure. Slurm refuses
 * updates while it enters a job in its database: that is MR_ESTATE, and passes in a moment. */
int mr_site_writer_send(const mr_site_writer *writer, int cancel_fd, mr_error *err);
void mr_site_writer_close(mr_site_writer *writer);

#endif
