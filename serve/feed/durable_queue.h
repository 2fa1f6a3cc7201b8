/* A durable queue: an engine and a store that change together. A call that fails changes neither;
 * one that succeeds is on disk. */
#pragma once

#include "serve/feed/store.h"
#include "util/buffer.h"

typedef struct {
    mr_engine *engine;
    mr_store *store;
} mr_durable_queue;

/* Puts the stored jobs and usage into the empty engine, and then commits the store's migration. */
int mr_queue_restore(const mr_durable_queue *queue, mr_time now, mr_error *err);
/* Saves the usage of every association, which is needed after the rules have changed. */
int mr_queue_save_usage(const mr_durable_queue *queue, mr_time now, mr_error *err);

/* ---- Submitting, all or nothing ------------------------------------------------------------ */

/* The jobs of one request. The caller sets the first three members and zeroes the rest. */
typedef struct {
    const mr_durable_queue *queue;
    mr_time now;
    bool presumes_new; /* Faster, but fails if an id exists, and may not say which. */
    mr_buffer ids;     /* Of those added, each with its NUL. */
    size_t added;
    size_t unchanged;
} mr_job_batch;

int mr_batch_begin(mr_job_batch *batch, mr_error *err);
/* A job that is known with the same digest is left as it is, even if it has ended since. */
int mr_batch_add(mr_job_batch *batch, const mr_job *job, int64_t digest, mr_error *err);
/* Commits the jobs if `result` is 0, or else removes them. Always call it, and then clear `ids`. */
int mr_batch_end(mr_job_batch *batch, int result, mr_error *err);

/* ---- Taking jobs, all or nothing ----------------------------------------------------------- */

#define MR_TAKE_COUNT_MAX 1000

typedef struct {
    const mr_offer *offer;
    size_t count;    /* The most jobs to start. */
    mr_time lease;   /* Or 0. */
    const char *key; /* Or NULL. */
} mr_durable_take;

/* Starts the best jobs that fit, if any. On success their ids are in `ids`, each with its NUL. */
int mr_queue_take(const mr_durable_queue *queue, const mr_durable_take *take, mr_time now,
                  mr_buffer *ids, mr_error *err);
/* Gives the jobs that run under that key a lease from `now`. */
int mr_queue_renew_take(const mr_durable_queue *queue, const char *key, mr_time lease, mr_time now,
                        mr_error *err);

/* ---- Changing one job ---------------------------------------------------------------------- */

typedef enum {
    MR_DO_NOTHING,
    MR_DO_HOLD,
    MR_DO_RELEASE,
    MR_DO_BLOCK,
    MR_DO_START,
    MR_DO_REQUEUE,
    MR_DO_HEARTBEAT,
    MR_DO_END_DELAY, /* Only the daemon itself does this. */
    MR_DO_FINISH,
    MR_DO_CANCEL,
} mr_action;

typedef struct {
    const char *id;
    const mr_job *fields; /* Replaces the job's fields before the action. May be NULL. */
    mr_action action;
    int64_t run;   /* Unless 0, the job must be in this run. */
    mr_time lease; /* For a start or a heartbeat, or 0. */
    mr_time delay; /* For a requeue, like the next. */
    bool keeps_seniority;
} mr_job_change;

/* Ending a job or a named run again in the same way succeeds, and does nothing. */
int mr_queue_change(const mr_durable_queue *queue, const mr_job_change *change, mr_time now,
                    mr_error *err);
