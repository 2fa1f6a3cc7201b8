/* Hands boards from the engine's thread to readers. The lock is held only to swap a pointer. */
#ifndef MR_WEB_SNAPSHOT_PUBLISHER_H
#define MR_WEB_SNAPSHOT_PUBLISHER_H

#include "web/snapshot/snapshot.h"

#include <pthread.h>

/* Start with only the lock set. */
typedef struct {
    pthread_mutex_t lock;
    mr_web_snapshot *current;
    mr_web_snapshot *spare; /* Nobody holds it, and its memory is used again. */
} mr_publisher;

int mr_publisher_publish(mr_publisher *publisher, mr_engine *engine, const mr_web_info *info,
                         mr_error *err);
/* Nobody holds a snapshot any more. */
void mr_publisher_clear(mr_publisher *publisher);

/* Any thread may call these, once something has been published. */
const mr_web_snapshot *mr_publisher_acquire(mr_publisher *publisher);
void mr_publisher_release(mr_publisher *publisher, const mr_web_snapshot *borrowed);

#endif
