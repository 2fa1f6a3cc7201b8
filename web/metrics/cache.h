/* Keeps the metrics that take long to compute, as text, so that a scrape neither repeats that work
 * nor waits for the engine's thread. Any thread may call these functions. */
#pragma once

#include "web/snapshot/snapshot.h"

#include <pthread.h>

/* Zero it, and then set the locks. */
typedef struct {
    pthread_mutex_t
        queue_lock; /* It is held during a scan, so the engine's thread never takes it. */
    mr_buffer queue;
    uint64_t revision; /* That of the snapshot which `queue` describes, or 0. */

    pthread_mutex_t forecast_lock;
    mr_buffer forecast; /* Empty if there is no forecast. */
    bool forecast_failed;
    double forecast_at; /* On the monotonic clock. */
} mr_metrics_cache;

void mr_metrics_cache_clear(mr_metrics_cache *cache);

/* Writes the snapshot's queue metrics. Only the first call for a snapshot scans its queue. */
int mr_put_cached_queue_metrics(mr_buffer *out, mr_metrics_cache *cache,
                                const mr_web_snapshot *snapshot, mr_error *err);

/* Takes over the text in `metrics`, which is NULL if there is now no forecast. */
void mr_cache_forecast_metrics(mr_metrics_cache *cache, mr_buffer *metrics, bool has_failed);
/* Writes nothing unless a forecast has been made or has failed. */
void mr_put_cached_forecast_metrics(mr_buffer *out, mr_metrics_cache *cache);
