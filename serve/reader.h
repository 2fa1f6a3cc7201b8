/* Reads the source in a thread of its own, so that a large file or a slow Slurm holds nothing up,
 * and whole, so that a bad one changes nothing. */
#ifndef MR_SERVE_READER_H
#define MR_SERVE_READER_H

#include "serve/serve.h"
#include "util/intern.h"

#include <pthread.h>

typedef struct {
    mr_source *source; /* NULL if it could not be read, and then `err` says why. */
    mr_engine *jobs;   /* Without rules: it only holds them. */
    mr_error err;
} mr_poll_result;

typedef struct {
    const mr_serve_options *options;
    int done_fd;   /* Readable once a reading can be collected. */
    int cancel_fd; /* Ends the commands of a live reading. */
    mr_run_limits limits;
    bool busy;
    pthread_t thread;
    uint64_t fingerprint; /* Of the source, when the last reading began. */
    mr_poll_result reading;
    mr_symbols notes; /* Those logged already: most come with every reading. */
} mr_source_reader;

int mr_source_reader_open(mr_source_reader *intake, const mr_serve_options *options, mr_error *err);
/* Ends Slurm's commands, or waits for a file that is being read. */
void mr_source_reader_close(mr_source_reader *intake);

/* Whether there is something new to read, as there always is in a live cluster. */
bool mr_source_reader_is_behind(const mr_source_reader *intake);
/* It is not busy. `config` may be NULL. */
void mr_source_reader_begin(mr_source_reader *intake, const mr_config *config);
/* Waits for the reading that was begun. The caller takes its source and jobs. */
mr_poll_result mr_source_reader_collect(mr_source_reader *intake);

#endif
