/* The daemon. */
#ifndef MR_SERVE_SERVE_H
#define MR_SERVE_SERVE_H

#include "sources/source.h"

/* A text that is not given is NULL. */
typedef struct {
    mr_source_kind source_kind;
    const char *source_path;
    const char *config_path;
    const char *listen;
    const char *now; /* As --now gives it, and known to be well formed. */
    const char *trace_path;
    const char *activity_path;
    mr_options library;    /* Its log is the daemon's, and is called from several threads. */
    const char *feed_path; /* Then the source's kind is MR_SOURCE_NONE. */
    const char *token_path;
    bool write_back;
    bool dry_run;
    void (*print)(void *data, const char *text); /* Gets results: first the URL, once it serves. */
    void *print_data;
} mr_serve_options;

/* Serves until SIGTERM or SIGINT. It takes over those signals, SIGHUP and SIGPIPE. */
int mr_serve(const mr_serve_options *options, mr_error *err);

#endif
