#include "web/snapshot/publisher.h"

#include "util/os/clock.h"
#include "util/os/timed_wait.h"

#include <stdlib.h>

/* How long a publication waits for readers to release the snapshot, before it makes another. Most
 * are quicker. The part for each job is about what the other snapshot would take to fill. */
#define READER_WAIT_SECONDS         0.02
#define READER_WAIT_SECONDS_PER_JOB 1e-7

void mr_publisher_init(mr_publisher *publisher)
{
    mr_timed_wait_init(&publisher->released);
    pthread_cond_init(&publisher->updated, NULL);
    pthread_mutex_init(&publisher->lock, NULL);
}

static mr_web_snapshot *exchange(mr_publisher *publisher, mr_web_snapshot **place,
                                 mr_web_snapshot *snapshot)
{
    pthread_mutex_lock(&publisher->lock);
    mr_web_snapshot *old = *place;
    *place = snapshot;
    pthread_mutex_unlock(&publisher->lock);
    return old;
}

/* Keeps new readers out until end_update. Returns whether the others have left in time. */
static bool begin_update(mr_publisher *publisher)
{
    double deadline = mr_monotonic_seconds() + READER_WAIT_SECONDS +
                      READER_WAIT_SECONDS_PER_JOB * publisher->current->queue.jobs.end;
    pthread_mutex_lock(&publisher->lock);
    publisher->is_updating = true;
    while (publisher->current->references > 1 &&
           mr_timed_wait(&publisher->released, &publisher->lock, deadline))
        continue;
    bool is_unused = publisher->current->references == 1;
    pthread_mutex_unlock(&publisher->lock);
    return is_unused;
}

static void end_update(mr_publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    publisher->is_updating = false;
    pthread_cond_broadcast(&publisher->updated);
    pthread_mutex_unlock(&publisher->lock);
}

static int publish_another(mr_publisher *publisher, mr_engine *engine, const mr_web_info *info,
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

int mr_publisher_publish(mr_publisher *publisher, mr_engine *engine, const mr_web_info *info,
                         mr_error *err)
{
    mr_walk(engine, NULL);
    bool is_in_place = publisher->current && begin_update(publisher);
    int result = is_in_place ? mr_web_snapshot_fill(publisher->current, engine, info, err) : 0;
    end_update(publisher);
    if (!is_in_place)
        return publish_another(publisher, engine, info, err);
    mr_web_snapshot_free(exchange(publisher, &publisher->spare, NULL));
    return result;
}

void mr_publisher_clear(mr_publisher *publisher)
{
    mr_web_snapshot_free(publisher->current);
    mr_web_snapshot_free(publisher->spare);
}

const mr_web_snapshot *mr_publisher_acquire(mr_publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    while (publisher->is_updating)
        pthread_cond_wait(&publisher->updated, &publisher->lock);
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
    pthread_cond_signal(&publisher->released);
    pthread_mutex_unlock(&publisher->lock);
    if (unused)
        mr_web_snapshot_free(exchange(publisher, &publisher->spare, snapshot));
}
