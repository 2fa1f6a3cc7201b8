/* The page and the read-only HTTP routes of docs/reference/http.md, mounted on an engine.
 *
 * Threads: all these calls belong to the thread that uses the engine. Requests are served by
 *          threads of the library's own, from copies, and never touch the engine. Those threads
 *          block every signal.
 * Errors:  as in base.h.
 * Cost:    O(1), unless the call says otherwise. The engine-only library lacks these calls.
 * Memory:  whatever is passed in is copied. Two copies of the queue are kept and reused.
 */
#ifndef MOONRANK_WEB_H
#define MOONRANK_WEB_H

#include <moonrank/engine.h>

MR_BEGIN_DECLS

typedef struct mr_web mr_web;

/* Start from mr_web_options_defaults(). These are the keys of `web` in
 * docs/reference/configuration.md; lists are names with commas, and NULL is the default. */
typedef struct mr_web_options {
    size_t size;
    const char *listen; /* HOST:PORT or unix:PATH; by default 127.0.0.1:8470. Port 0 picks one. */
    const char *prefix;
    const char *hosts;
    const char *user_header;
    const char *trusted_proxies;
    bool anonymize;
    const char *socket_group;
    const char *user_domains;
    const char *staff_users;
    const char *staff_groups;
} mr_web_options;

static inline mr_web_options mr_web_options_defaults(void)
{
    mr_web_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    return options;
}

MR_API int mr_web_options_init(mr_web_options *options, size_t size, mr_error *err);

/* How a host is getting on with writing site factors to its scheduler. It never grows. */
typedef struct mr_web_write_back {
    uint64_t written;  /* Updates that the scheduler has accepted so far. */
    uint64_t refused;  /* Updates that it has rejected, put off or not answered. */
    uint64_t behind;   /* Jobs that now wait for an update. */
    uint64_t skipped;  /* Jobs that it never lets the host update. */
    double rate;       /* The most updates a second. */
    bool rate_limited; /* That rate is the scheduler's limit, and not the host's own. */
} mr_web_write_back;

/* What only the host knows, for the page to show. Start from mr_web_status_defaults(). */
typedef struct mr_web_status {
    size_t size;
    uint64_t generation; /* Configurations loaded so far. */
    uint64_t failed_reloads;
    const char *reload_error; /* Why the last reload failed; NULL if it did not. */
    const char *source;       /* Where the jobs come from, in a few words. */
    const char *source_error; /* Why they are out of date; NULL if they are not. */
    const char *warning;      /* Anything else that viewers should know, or NULL. */
    double wall_seconds;      /* Of the last pass, like the next. */
    double cpu_seconds;
    const mr_web_write_back *write_back; /* NULL if the host writes nothing. */
} mr_web_status;

static inline mr_web_status mr_web_status_defaults(void)
{
    mr_web_status status;
    memset(&status, 0, sizeof status);
    status.size = sizeof status;
    status.generation = 1;
    return status;
}

MR_API int mr_web_status_init(mr_web_status *status, size_t size, mr_error *err);

/* Listens, publishes the engine as it is, and starts to serve. Borrows `engine` until mr_web_stop.
 * `options` and `status` may be NULL. It fails if the address cannot be bound. O(jobs). */
MR_API mr_web *mr_web_start(mr_engine *engine, const mr_web_options *options,
                            const mr_web_status *status, mr_error *err);
/* Ends every connection, waits for the threads and frees all. Accepts NULL. */
MR_API void mr_web_stop(mr_web *web);
/* As in "http://127.0.0.1:8470/" or "unix:/run/moonrank/http.sock". It belongs to `web`, until the
 * next mr_web_configure. */
MR_API const char *mr_web_url(const mr_web *web);

/* Replaces the options from the next publication on. The address stays what it was. NULL means
 * the defaults. After a failure the old options stay. */
MR_API int mr_web_configure(mr_web *web, const mr_web_options *options, mr_error *err);
/* Copies the engine for readers to see. Call it after each pass. It takes the engine's walk.
 * After a failure they see the copy before. `status` may be NULL. O(jobs). */
MR_API int mr_web_publish(mr_web *web, const mr_web_status *status, mr_error *err);

/* Some answers need the site factors themselves, as a forecast does, and slow clients must be timed
 * out. So wait for this descriptor to be readable along with your own, then call mr_web_answer.
 * It belongs to `web`. */
MR_API int mr_web_fd(const mr_web *web);
/* Does what is due, or some 50 ms of it. It never waits, and changes no job or priority. */
MR_API void mr_web_answer(mr_web *web);

MR_END_DECLS

#endif
