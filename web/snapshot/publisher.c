#include "web/snapshot/publisher.h"

#include <stdlib.h>

static mr_web_snapshot *exchange(mr_publisher *publisher, mr_web_snapshot **place,
                                 mr_web_snapshot *snapshot)
{
    pthread_mutex_lock(&publisher->lock);
    mr_web_snapshot *old = *place;
    *place = snapshot;
    pthread_mutex_unlock(&publisher->lock);
    return old;
}

int mr_publisher_publish(mr_publisher *publisher, mr_engine *engine, const mr_web_info *info,
                         mr_error *err)
{
    mr_web_snapshot *snapshot = exchange(publisher, &publisher->spare, NULL);
    if (!snapshot && !(snapshot = calloc(1, sizeof *snapshot)))
        return mr_fail_memory(err);
    if (mr_web_snapshot_fill(snapshot, engine, info, err) < 0) {
        mr_web_snapshot_free(snapshot);
        return -1;
    }
    snapshot->references = 1; /* The publisher's own reference. */
    mr_web_snapshot *old = exchange(publisher, &publisher->current, snapshot);
    if (old)
        mr_publisher_release(publisher, old);
    return 0;
}

void mr_publisher_clear(mr_publisher *publisher)
{
    mr_web_snapshot_free(publisher->current);
    mr_web_snapshot_free(publisher->spare);
}

const mr_web_snapshot *mr_publisher_acquire(mr_publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    mr_web_snapshot *snapshot = publisher->current;
    snapshot->references++;
    pthread_mutex_unlock(&publisher->lock);
    return snapshot;
}

void mr_publisher_release(mr_publisher *publisher, const mr_web_snapshot *borrowed)
{
    mr_web_snapshot *snapshot = (mr_web_snapshot *)borrowed;
    pthread_mutex_lock(&publisher->lock);
    bool unused = --snapshot->references == 0;
    pthread_mutex_unlock(&publisher->lock);
    if (unused)
        mr_web_snapshot_free(exchange(publisher, &publisher->spare, snapshot));
}
