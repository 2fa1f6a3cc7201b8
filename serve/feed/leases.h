/* Leases and delayed requeues: the two ways in which a job of the feed changes by itself.
 *
 * Both are the record's `due` time. Once the clock has passed it, a running job is requeued and a
 * delayed one becomes ready. The clock counts whole seconds, so neither ever ends early. */
#pragma once

#include "serve/feed/durable_queue.h"

/* Parses the duration that a request gives as `name`, which is "lease" or "delay". */
int mr_parse_period(const char *name, const char *text, mr_time *seconds, mr_error *err);

/* Sets the lease and the due time that `record` has after the change. `state` is the job's state
 * before it. Fails for a heartbeat that has no lease to renew. */
int mr_update_due(mr_feed_record *record, const mr_job_change *change, mr_state state, mr_time now,
                  mr_error *err);
/* Requeues a running job with the change's `delay` and `keeps_seniority`. */
int mr_requeue_with_options(mr_engine *engine, const mr_job_change *change, mr_time now,
                            mr_error *err);
/* Makes a delayed job ready or, if it has been held since, ready once it is released. */
int mr_end_delay(mr_engine *engine, const char *id, mr_time now, mr_error *err);

/* Requeues or releases the job that is due first, if `now` is past its time. Returns 1 if it did,
 * 0 if no job is overdue, or -1. */
int mr_queue_expire_one(const mr_durable_queue *queue, mr_time now, mr_error *err);
