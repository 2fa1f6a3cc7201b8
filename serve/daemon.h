/* The daemon's state, and the steps that its loop takes. All of it belongs to one thread. */
#pragma once

#include "formats/io/text.h"
#include "formats/paje_trace.h"
#include "serve/feed/feed.h"
#include "serve/forecaster.h"
#include "serve/history_writer.h"
#include "serve/pinned_files.h"
#include "serve/source_reader.h"
#include "serve/write_back.h"
#include "util/os/clock.h"

#include <moonrank/web.h>

typedef struct {
    const mr_serve_options *options;
    mr_engine *engine;
    mr_config *config;      /* NULL without a file. */
    mr_pinned_files *files; /* What the policies of `config` have read. */
    mr_source *source;      /* As last read. */
    mr_source_reader reader;
    mr_web *web;
    mr_forecaster forecaster;
    mr_write_back *write_back; /* NULL if it is not in use, like the next two. */
    mr_feed *feed;
    mr_history_writer *history;

    uint64_t generation;
    uint64_t failed_reloads;
    mr_error reload_error; /* Like `source_error`, MR_OK if all is well. */
    mr_error source_error;
    mr_error feed_error; /* Why the feed's writes fail. */
    mr_timing pass;
    uint64_t failing_factors; /* A bit for each site factor that was logged as failing. */

    mr_trace *trace;
    bool trace_failed;
    double started_at; /* On the monotonic clock, like the times below. */
    double pass_due;
    double published_at;
    double publishing_cpu;  /* The seconds that the last publication took. */
    double publication_due; /* Infinite while readers see every write. */
} mr_daemon;

#define mr_daemon_log(daemon, ...)                                                                 \
    mr_note((daemon)->options->library.log, (daemon)->options->library.log_data, __VA_ARGS__)

/* ---- reload.c ------------------------------------------------------------------------------- */

/* Reads the configuration and the source, and makes the engine. */
int mr_daemon_load(mr_daemon *daemon, mr_error *err);
/* Reads the configuration again and applies it with a pass, or sets `reload_error`. */
void mr_daemon_reload(mr_daemon *daemon);
/* Has the reader poll the source. It must not be busy. */
void mr_daemon_begin_poll(mr_daemon *daemon);
/* Applies the reader's poll to the engine, or sets `source_error`. A pass must follow. */
void mr_daemon_apply_poll(mr_daemon *daemon);
mr_web_options mr_daemon_web_options(const mr_daemon *daemon, const mr_config *config);
void mr_daemon_log_policies(const mr_daemon *daemon);

/* ---- feed_setup.c --------------------------------------------------------------------------- */

/* Opens the feed's database, and fills the engine from it. */
int mr_daemon_open_feed(mr_daemon *daemon, mr_error *err);
/* Applies a new configuration and token to the feed. */
void mr_daemon_configure_feed(mr_daemon *daemon, const mr_token_text *token);
/* Deletes the jobs that ended long ago from the database, and checks that its files are there. */
void mr_daemon_prune_feed(mr_daemon *daemon);
/* Requeues the jobs whose leases have run out, and ends delays. Returns when to call it again, on
 * the monotonic clock. Does nothing if there is no feed. */
double mr_daemon_expire_leases(mr_daemon *daemon);
/* Does nothing if there is no feed. */
void mr_daemon_close_feed(mr_daemon *daemon);

/* ---- passes.c ------------------------------------------------------------------------------- */

/* Returns the time for which jobs are scored. */
mr_time mr_daemon_now(const mr_daemon *daemon);
/* Returns the seconds between two passes. */
double mr_daemon_period(const mr_daemon *daemon);
void mr_daemon_pass(mr_daemon *daemon);
/* Records a pass that started at `began`, and schedules the next. */
void mr_daemon_end_pass(mr_daemon *daemon, mr_timing began);
mr_web_status mr_daemon_status(const mr_daemon *daemon);
void mr_daemon_trace(mr_daemon *daemon);
void mr_daemon_publish(mr_daemon *daemon);
/* Has the history record what was last published. Does nothing if none is kept. */
void mr_daemon_record(mr_daemon *daemon);
