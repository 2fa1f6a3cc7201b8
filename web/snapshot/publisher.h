/* Hands reference-counted snapshots from the engine's thread to the threads that read them.
 *
 * A second snapshot would cost as much memory as the engine, so the current one is normally updated
 * in place, which takes a few nanoseconds a job. Requests wait for that long. Only if a reader is
 * slow to release it is another snapshot filled, and then the two are exchanged. */
#pragma once

#include "web/snapshot/snapshot.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t released; /* A reader has released `current`. */
    pthread_cond_t updated;  /* `is_updating` has become false. */
    bool is_updating;
    mr_web_snapshot *current;
    mr_web_snapshot *spare; /* An old snapshot without references, whose memory is reused. */
} mr_publisher;

/* `publisher` must be zeroed. */
void mr_publisher_init(mr_publisher *publisher);
/* After a failure, readers see what they saw before. */
int mr_publisher_publish(mr_publisher *publisher, mr_engine *engine, const mr_web_info *info,
                         mr_error *err);
/* No thread may hold a snapshot any more. */
void mr_publisher_clear(mr_publisher *publisher);

/* Any thread may call these, once something has been published. A thread must release one snapshot
 * before it acquires the next. */
const mr_web_snapshot *mr_publisher_acquire(mr_publisher *publisher);
void mr_publisher_release(mr_publisher *publisher, const mr_web_snapshot *borrowed);
