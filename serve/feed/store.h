/* Stores the feed's jobs and usage in SQLite. docs/reference/feed.md describes the file. */
#pragma once

#include "engine/host.h"
#include "util/buffer.h"

typedef struct mr_store mr_store;

/* Makes the file if there is none, and keeps any other daemon from opening it. Borrows `path`.
 * Returns NULL on failure. A migration is left uncommitted: call mr_store_end once the content has
 * been read, so that a file which is rejected stays as it was. */
mr_store *mr_store_open(const char *path, mr_error *err);
void mr_store_close(mr_store *store); /* Accepts NULL. */

/* Whether the file was missing or empty when it was opened. */
bool mr_store_is_new(const mr_store *store);
/* Fails if the files that are open are no longer those under the database's name. */
int mr_store_check_files(mr_store *store, mr_error *err);
/* Returns the last disk error, or NULL if a write has succeeded since. */
const char *mr_store_failure(const mr_store *store);

/* What is stored of a job besides its fields. */
typedef struct {
    int64_t digest;       /* Of the job as it was first sent. */
    bool was_blocked;     /* Before it was held. */
    int64_t run;          /* Names its latest run, even once that is over. 0 before the first. */
    const char *ran_in;   /* The partition that it was started in, or NULL. */
    const char *take_key; /* Of the take that started it, or NULL. */
    mr_time lease;        /* The seconds by which a heartbeat renews its lease, or 0. */
    mr_time due;          /* The last second of its lease or delay, or 0. */
} mr_feed_record;

/* Returns a random positive number to identify a run. */
int64_t mr_new_run(void);

typedef struct {
    mr_feed_record record;
    const char *ending; /* "finished" or "cancelled"; NULL while the job lives. */
} mr_stored_job;

/* A failed write is MR_EIO. Strings that these functions return last until the next call. */

/* These two begin and end a transaction. mr_store_end commits to disk if `result` is 0. Otherwise
 * it rolls back and returns `result`. */
int mr_store_begin(mr_store *store, mr_error *err);
int mr_store_end(mr_store *store, int result, mr_error *err);

/* Adds jobs in groups, which is faster than mr_store_put. Always call mr_store_flush afterwards: it
 * writes the last group, reports an id that exists already as MR_EEXIST, and passes on `result` as
 * mr_store_end does. Do not put or look up a job in between. */
int mr_store_add(mr_store *store, const mr_job *job, const mr_feed_record *record, mr_error *err);
int mr_store_flush(mr_store *store, int result, mr_error *err);
/* Adds a job, or replaces the one with its id. */
int mr_store_put(mr_store *store, const mr_job *job, const mr_feed_record *record, mr_error *err);
int mr_store_retire(mr_store *store, const char *id, const char *ending, mr_time now,
                    mr_error *err);
/* Forgets some of the jobs that ended before `time`. Returns 1 if more are left. */
int mr_store_forget(mr_store *store, mr_time time, mr_error *err);
int mr_store_put_usage(mr_store *store, const mr_usage *usage, mr_error *err);

/* Gives the jobs that run under that key a lease from `now`. */
int mr_store_renew_take(mr_store *store, const char *key, mr_time lease, mr_time now,
                        mr_error *err);

/* Returns a time before which no job is due. O(1). */
mr_time mr_store_next_due(const mr_store *store);
/* Appends the ids of the jobs that run under that key, each with its NUL. */
int mr_store_find_take(mr_store *store, const char *key, mr_buffer *ids, mr_error *err);

/* These two return 1 if they find a job, 0 if there is none, or -1. */
int mr_store_find(mr_store *store, const char *id, mr_stored_job *found, mr_error *err);
/* Finds the job that is due first, if that is before `now`. Call it outside a transaction. */
int mr_store_find_overdue(mr_store *store, mr_time now, const char **id, mr_error *err);

typedef int mr_stored_job_sink(void *data, const mr_job *job, const mr_feed_record *record,
                               mr_error *err);

/* Counts the jobs that have not ended. Returns 0 on failure. */
size_t mr_store_count_jobs(mr_store *store);
/* Passes each job that has not ended to `sink`. */
int mr_store_each_job(mr_store *store, mr_stored_job_sink *sink, void *data, mr_error *err);
/* Passes on up to `limit` running jobs whose ids follow `after` in byte order. */
int mr_store_each_running(mr_store *store, const char *after, int64_t limit,
                          mr_stored_job_sink *sink, void *data, mr_error *err);
/* Passes all stored usage to mr_restore_usage. */
int mr_store_restore_usage(mr_store *store, mr_engine *engine, mr_time now, mr_error *err);
