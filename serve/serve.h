/* The daemon behind `moonrank serve`: it keeps a queue ranked, and serves it over HTTP. */
#pragma once

#include "sources/source.h"

/* An option that is not given is NULL. */
typedef struct {
    const mr_source_ops *source_kind;
    const char *source_path;
    const char *config_path;
    const char *listen;
    const char *now; /* As --now gives it, and known to be well formed. */
    const char *trace_path;
    const char *activity_path;
    const char *history_path;
    mr_options library;    /* Its log is the daemon's, and is called from several threads. */
    const char *feed_path; /* With it, the source is mr_empty_source. */
    const char *token_path;
    bool write_back;
    bool dry_run;
    void (*print)(void *data, const char *text); /* Gets the URL, and a dry run's commands. */
    void *print_data;
} mr_serve_options;

/* Serves until SIGTERM or SIGINT. It takes over those signals, SIGHUP and SIGPIPE. */
int mr_serve(const mr_serve_options *options, mr_error *err);
