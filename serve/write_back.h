/* Write-back as the daemon runs it: after each poll of Slurm, a thread sends one batch of updates.
 */
#pragma once

#include "serve/serve.h"
#include "sources/slurm/write_back/writer.h"
#include "util/os/task.h"

#include <moonrank/web.h>

typedef struct {
    const mr_serve_options *options;
    mr_site_writer writer;
    mr_task task;
    /* True if the last poll separated manual values from our points; only then may we send. */
    bool may_send;
    bool has_begun;       /* Before the first batch, an error keeps the daemon from starting. */
    double began_at;      /* When the last batch began, on the monotonic clock. */
    double retry_seconds; /* The pause before updates that Slurm put off are sent again. */
    mr_error warning;     /* Why Slurm does not get our points; MR_OK if it does. */
    mr_error logged;      /* The cause of the last warning that was logged. */
    mr_web_write_back status;
    bool has_noted_scrontab;
    bool was_idle; /* The last dry run had nothing to write. */
} mr_write_back;

/* Returns NULL on failure. */
mr_write_back *mr_write_back_open(const mr_serve_options *options, mr_error *err);
/* Accepts NULL. Slurm's jobs keep their points. */
void mr_write_back_close(mr_write_back *back);

/* Takes note of how mr_site_writer_separate_manual went in a poll: `failure` is MR_OK if it worked.
 */
void mr_write_back_note_poll(mr_write_back *back, const mr_error *failure);
/* Starts a batch for the jobs of that poll, which `engine` has scored since. */
void mr_write_back_begin(mr_write_back *back, mr_engine *engine);
/* Whether a periodic poll should wait for the batch, which it would otherwise cut short. */
bool mr_write_back_needs_time(const mr_write_back *back);
/* Ends the batch, at once if it is still being sent. Returns the seconds until another is needed
 * for the jobs that it left out, or infinity if the next period will do. */
double mr_write_back_end(mr_write_back *back);
