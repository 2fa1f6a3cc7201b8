/* Write-back as the daemon runs it: a round after each reading, sent by a thread of its own. */
#ifndef MR_SERVE_WRITE_BACK_H
#define MR_SERVE_WRITE_BACK_H

#include "serve/serve.h"
#include "sources/slurm/write_back/writer.h"

#include <pthread.h>

typedef struct {
    const mr_serve_options *options;
    mr_site_writer writer;
    bool is_split;  /* The last reading was, so a round may follow it. */
    bool has_begun; /* Until then, trouble keeps the daemon from starting. */
    bool busy;
    pthread_t thread;
    int done_fd; /* Readable once a round has been sent. */
    int cancel_fd;
    mr_error sent;    /* What came of the round. */
    mr_error trouble; /* Why Slurm does not get our points; MR_OK if it does. */
} mr_write_back;

/* On failure: NULL. */
mr_write_back *mr_write_back_open(const mr_serve_options *options, mr_error *err);
/* Accepts NULL. Slurm's jobs keep their points. */
void mr_write_back_close(mr_write_back *back);

/* Splits a reading's jobs as mr_site_writer_separate_manual does. It is not busy. */
int mr_write_back_separate_manual(mr_write_back *back, mr_engine *jobs, const mr_source *source,
                                  const mr_config *config, mr_error *err);
/* Begins a round for the jobs last split, which `engine` has scored since. */
void mr_write_back_begin(mr_write_back *back, mr_engine *engine);
/* Ends the round, at once if it is still being sent. Gives the seconds after which it wants
 * another, for jobs that it left; infinity if the next period will do. */
double mr_write_back_end(mr_write_back *back);

#endif
