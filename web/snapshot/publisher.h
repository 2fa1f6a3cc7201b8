/* Hands reference-counted snapshots from the engine's thread to the HTTP threads. The lock is held
 * only to swap a pointer. */
#pragma once

#include "web/snapshot/snapshot.h"

#include <pthread.h>

/* Zero it, and then set the lock. */
typedef struct {
    pthread_mutex_t lock;
    mr_web_snapshot *current;
    mr_web_snapshot *spare; /* An old snapshot without references, whose memory is reused. */
} mr_publisher;

int mr_publisher_publish(mr_publisher *publisher, mr_engine *engine, const mr_web_info *info,
                         mr_error *err);
/* No thread may hold a snapshot any more. */
void mr_publisher_clear(mr_publisher *publisher);

/* Any thread may call these, once something has been published. */
const mr_web_snapshot *mr_publisher_acquire(mr_publisher *publisher);
void mr_publisher_release(mr_publisher *publisher, const mr_web_snapshot *borrowed);
