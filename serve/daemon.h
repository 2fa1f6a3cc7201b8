/* The daemon's state, and the steps that its loop takes. All of it belongs to one thread. */
#ifndef MR_SERVE_DAEMON_H
#define MR_SERVE_DAEMON_H

#include "formats/io/text.h"
#include "formats/trace.h"
#include "serve/feed/feed.h"
#include "serve/reader.h"
#include "serve/write_back.h"
#include "util/os/clock.h"

#include <moonrank/web.h>

typedef struct {
    const mr_serve_options *options;
    mr_engine *engine;
    mr_config *config; /* NULL without a file. */
    mr_source *source; /* As last read. */
    mr_source_reader intake;
    mr_web *web;
    mr_write_back *write_back; /* Or NULL, like the next. */
    mr_feed *feed;

    uint64_t generation;
    uint64_t failed_reloads;
    mr_error reload_error; /* This and the next have the code MR_OK if all is well. */
    mr_error source_error;
    mr_timing pass;
    uint64_t failing_factors; /* A bit for each that the log has called so. */

    mr_trace *trace;
    bool trace_failed;
    double started_at; /* On the monotonic clock, like the rest. */
    double pass_due;
    double published_at;
    double publishing_cpu;  /* What that cost, in seconds. */
    double publication_due; /* Infinite while readers see every write. */
} mr_daemon;

#define mr_daemon_log(daemon, ...)                                                                 \
    mr_note((daemon)->options->library.log, (daemon)->options->library.log_data, __VA_ARGS__)

/* ---- loading.c ----------------------------------------------------------------------------- */

/* Reads the configuration and the source, and makes the engine. */
int mr_daemon_load(mr_daemon *daemon, mr_error *err);
/* Swaps in the configuration as it is now, with a pass, or notes why not. */
void mr_daemon_reload(mr_daemon *daemon);
/* Takes over the intake's reading, or notes why not. A pass must follow. */
void mr_daemon_follow(mr_daemon *daemon);
mr_web_options mr_daemon_web_options(const mr_daemon *daemon, const mr_config *config);
void mr_daemon_log_policies(const mr_daemon *daemon);

/* ---- feeding.c ----------------------------------------------------------------------------- */

/* Opens the store, and fills the engine from it. */
int mr_daemon_open_feed(mr_daemon *daemon, mr_error *err);
/* Follows a new configuration. */
void mr_daemon_configure_feed(mr_daemon *daemon, const mr_token_text *token);
/* Forgets jobs that ended long ago. */
void mr_daemon_tidy_feed(mr_daemon *daemon);
/* There need be none. */
void mr_daemon_close_feed(mr_daemon *daemon);

/* ---- passes.c ------------------------------------------------------------------------------ */

/* The time to score for. */
mr_time mr_daemon_now(const mr_daemon *daemon);
/* In seconds. */
double mr_daemon_period(const mr_daemon *daemon);
void mr_daemon_pass(mr_daemon *daemon);
/* What follows any pass, given when it began. */
void mr_daemon_end_pass(mr_daemon *daemon, mr_timing began);
mr_web_status mr_daemon_status(const mr_daemon *daemon);
void mr_daemon_trace(mr_daemon *daemon);
void mr_daemon_publish(mr_daemon *daemon);

#endif
