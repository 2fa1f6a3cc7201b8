/* Polls the daemon's source. It reads on a thread of its own, so that a large file or a slow Slurm
 * delays nothing, and into an engine of its own, so that a bad source changes nothing. */
#pragma once

#include "serve/serve.h"
#include "sources/slurm/accounting/past_jobs.h"
#include "util/intern.h"
#include "util/os/task.h"

typedef struct {
    mr_source *source; /* NULL if it could not be read, and then `err` says why. */
    mr_engine *jobs;   /* From mr_load_jobs. */
    mr_error err;
} mr_poll_result;

typedef struct {
    const mr_serve_options *options;
    mr_task task;
    mr_source_spec spec;
    mr_needs needs;                 /* Of the policies in force. A poll reads these too. */
    uint64_t fingerprint;           /* The source's when the last poll began. */
    mr_history_cache history_cache; /* Only the task uses it. */
    mr_poll_result result;
    mr_symbols notes; /* The notes that were logged already: most come with every poll. */
} mr_source_reader;

int mr_source_reader_open(mr_source_reader *reader, const mr_serve_options *options, mr_error *err);
/* Ends Slurm's commands, or waits for a file that is being read. */
void mr_source_reader_close(mr_source_reader *reader);

/* Whether there is something new to read, as there always is in a live cluster. */
bool mr_source_reader_is_behind(const mr_source_reader *reader);
/* Starts a poll. The task must not be busy. `config` may be NULL. */
void mr_source_reader_begin(mr_source_reader *reader, const mr_config *config);
/* Waits for the poll to end. The caller owns the result, and clears it. */
mr_poll_result mr_source_reader_collect(mr_source_reader *reader);
void mr_poll_result_clear(mr_poll_result *result);
