/* Polls the daemon's source. It reads on a thread of its own, so that a large file or a slow Slurm
 * delays nothing, and into an engine of its own, so that a bad source changes nothing. That thread
 * also finds the jobs that have changed, which are all that the engine's thread then handles. */
#pragma once

#include "serve/serve.h"
#include "serve/source_changes.h"
#include "serve/write_back.h"
#include "sources/slurm/accounting/past_jobs.h"
#include "util/intern.h"
#include "util/os/task.h"

typedef struct {
    mr_source *source;      /* NULL if it could not be read, and then `err` says why. */
    mr_job_changes changes; /* With the manual values separated from moonrank's points. */
    mr_error err;
    mr_error write_back_error; /* Why no batch may follow this poll; MR_OK if one may. */
} mr_poll_result;

typedef struct {
    const mr_serve_options *options;
    mr_task task;
    mr_source_spec spec;
    mr_write_back *write_back;  /* May be NULL. A poll uses its writer, which is idle meanwhile. */
    const mr_config *config;    /* The last poll's. */
    mr_config *replaced_config; /* The same, if a reload has replaced it while the poll ran. */
    mr_publisher *publisher;    /* Has the jobs to compare with, or is NULL. */
    mr_task disposal;           /* Frees `spent`, which takes long for a large queue. */
    mr_poll_result spent;
    mr_needs needs;                 /* Of the policies in force. A poll reads these too. */
    uint64_t fingerprint;           /* The source's when the last poll began. */
    mr_history_cache history_cache; /* Only the task uses it. */
    mr_poll_result result;
    mr_symbols notes; /* The notes that were logged already: most come with every poll. */
} mr_source_reader;

int mr_source_reader_open(mr_source_reader *reader, const mr_serve_options *options,
                          mr_write_back *write_back, mr_error *err);
/* Ends Slurm's commands, or waits for a file that is being read. */
void mr_source_reader_close(mr_source_reader *reader);

/* Whether there is something new to read, as there always is in a live cluster. */
bool mr_source_reader_is_behind(const mr_source_reader *reader);
/* Starts a poll. The task must not be busy. `config` may be NULL, and so must `publisher` be unless
 * its snapshot has the engine's jobs. */
void mr_source_reader_begin(mr_source_reader *reader, const mr_config *config,
                            mr_publisher *publisher);
/* Frees a configuration now or, if the poll under way uses it, when that has ended. */
void mr_source_reader_free_config(mr_source_reader *reader, mr_config *config);
/* Waits for the poll to end. The caller owns the result, and discards it. */
mr_poll_result mr_source_reader_collect(mr_source_reader *reader);
void mr_source_reader_discard(mr_source_reader *reader, mr_poll_result *result);
