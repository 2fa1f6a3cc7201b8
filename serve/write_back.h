/* Write-back as the daemon runs it: after each poll of Slurm, a thread sends one batch of updates.
 */
#pragma once

#include "serve/serve.h"
#include "sources/slurm/write_back/writer.h"
#include "util/os/task.h"

typedef struct {
    const mr_serve_options *options;
    mr_site_writer writer;
    mr_task task;
    /* True if the last poll separated manual values from our points; only then may we send. */
    bool may_send;
    bool has_begun;       /* Before the first batch, an error keeps the daemon from starting. */
    mr_error send_result; /* The outcome of the last batch. */
    mr_error warning;     /* Why Slurm does not get our points; MR_OK if it does. */
} mr_write_back;

/* Returns NULL on failure. */
mr_write_back *mr_write_back_open(const mr_serve_options *options, mr_error *err);
/* Accepts NULL. Slurm's jobs keep their points. */
void mr_write_back_close(mr_write_back *back);

/* Calls mr_site_writer_separate_manual for the jobs of a poll. The task must not be busy. */
int mr_write_back_separate_manual(mr_write_back *back, mr_engine *jobs, const mr_source *source,
                                  const mr_config *config, mr_error *err);
/* Starts a batch for the jobs of that poll, which `engine` has scored since. */
void mr_write_back_begin(mr_write_back *back, mr_engine *engine);
/* Ends the batch, at once if it is still being sent. Returns the seconds until another is needed
 * for the jobs that it left out, or infinity if the next period will do. */
double mr_write_back_end(mr_write_back *back);
