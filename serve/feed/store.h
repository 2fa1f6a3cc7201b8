/* The feed's state in SQLite. docs/feed.md describes the file. */
#ifndef MR_SERVE_FEED_STORE_H
#define MR_SERVE_FEED_STORE_H

#include "engine/host.h"

typedef struct mr_store mr_store;

/* Makes the file if there is none, and keeps any other daemon from opening it. Borrows `path`.
 * On failure: NULL. */
mr_store *mr_store_open(const char *path, mr_error *err);
void mr_store_close(mr_store *store); /* Accepts NULL. */

/* What is stored of a job besides its fields. */
typedef struct {
    int64_t digest;       /* Of the job as it was first sent. */
    bool was_blocked;     /* Before it was held. */
    int64_t run;          /* Names its latest run, even once that is over. 0 before the first. */
    const char *ran_in;   /* The partition that it was started in, or NULL. */
    const char *take_key; /* Of the take that started it, or NULL. */
} mr_job_record;

/* Positive, and by all odds never given before. */
int64_t mr_new_run(void);

typedef struct {
    mr_job_record record;
    const char *ending; /* "finished" or "cancelled"; NULL while the job lives. */
} mr_stored_job;

/* A failure to write is MR_EIO. Texts that come back last until the next call. */

/* Changes are made between these two. `result` is that of making them: unless it is 0 they are
 * dropped, and it is passed on. Otherwise they are on disk when this gives 0. */
int mr_store_begin(mr_store *store, mr_error *err);
int mr_store_end(mr_store *store, int result, mr_error *err);

/* Adds jobs in groups, which is faster than mr_store_put. Only mr_store_flush is sure to write
 * them, and to tell of an id that is known already, with MR_EEXIST. Always call it: it takes and
 * passes on `result` as mr_store_end does. No job may be put or sought in between. */
int mr_store_add(mr_store *store, const mr_job *job, const mr_job_record *record, mr_error *err);
int mr_store_flush(mr_store *store, int result, mr_error *err);
/* Adds or replaces. */
int mr_store_put(mr_store *store, const mr_job *job, const mr_job_record *record, mr_error *err);
int mr_store_retire(mr_store *store, const char *id, const char *ending, mr_time now,
                    mr_error *err);
/* Forgets some of the jobs that ended before `time`. Gives 1 if more are left. */
int mr_store_forget(mr_store *store, mr_time time, mr_error *err);
int mr_store_put_usage(mr_store *store, const mr_usage *usage, mr_error *err);

/* These two give 1, or 0 if there is none. */
int mr_store_find(mr_store *store, const char *id, mr_stored_job *found, mr_error *err);
int mr_store_find_take(mr_store *store, const char *key, const char **id, mr_error *err);

typedef int mr_stored_job_sink(void *data, const mr_job *job, const mr_job_record *record,
                               mr_error *err);

/* Of the jobs that have not ended; 0 on failure. */
size_t mr_store_count_jobs(mr_store *store);
/* Every one of them. */
int mr_store_each_job(mr_store *store, mr_stored_job_sink *sink, void *data, mr_error *err);
/* Up to `limit` running ones, whose ids follow `after` in the order of their bytes. */
int mr_store_each_running(mr_store *store, const char *after, int64_t limit,
                          mr_stored_job_sink *sink, void *data, mr_error *err);
/* Gives all that is stored to mr_restore_usage. */
int mr_store_restore_usage(mr_store *store, mr_engine *engine, mr_time now, mr_error *err);

#endif
