#include "web/metrics/cache.h"

#include "util/os/clock.h"
#include "web/metrics/queue_metrics.h"
#include "web/metrics/text_format.h"

void mr_metrics_cache_clear(mr_metrics_cache *cache)
{
    mr_buffer_clear(&cache->queue);
    mr_buffer_clear(&cache->forecast);
}

static int refill(mr_metrics_cache *cache, const mr_web_snapshot *snapshot, mr_error *err)
{
    mr_buffer text = {0};
    if (mr_put_queue_metrics(&text, &snapshot->queue, err) < 0 || mr_buffer_flush(&text, err) < 0) {
        mr_buffer_clear(&text);
        return -1;
    }
    mr_buffer_clear(&cache->queue);
    cache->queue = text;
    cache->revision = snapshot->info.revision;
    return 0;
}

int mr_put_cached_queue_metrics(mr_buffer *out, mr_metrics_cache *cache,
                                const mr_web_snapshot *snapshot, mr_error *err)
{
    pthread_mutex_lock(&cache->queue_lock);
    int result = cache->revision == snapshot->info.revision ? 0 : refill(cache, snapshot, err);
    if (result == 0)
        mr_put(out, mr_buffer_text(&cache->queue));
    pthread_mutex_unlock(&cache->queue_lock);
    return result;
}

void mr_cache_forecast_metrics(mr_metrics_cache *cache, mr_buffer *metrics, bool has_failed)
{
    pthread_mutex_lock(&cache->forecast_lock);
    mr_buffer_clear(&cache->forecast);
    cache->forecast = metrics ? *metrics : (mr_buffer){0};
    cache->forecast_failed = has_failed;
    cache->forecast_at = mr_monotonic_seconds();
    pthread_mutex_unlock(&cache->forecast_lock);
    if (metrics)
        *metrics = (mr_buffer){0};
}

void mr_put_cached_forecast_metrics(mr_buffer *out, mr_metrics_cache *cache)
{
    pthread_mutex_lock(&cache->forecast_lock);
    if (cache->forecast.length || cache->forecast_failed)
        mr_put_metric(out, "forecast_ok", "0 if the last forecast failed.",
                      !cache->forecast_failed);
    if (cache->forecast.length) {
        mr_put_metric(out, "forecast_age_seconds", "Time since the last forecast was finished.",
                      mr_monotonic_seconds() - cache->forecast_at);
        mr_put(out, mr_buffer_text(&cache->forecast));
    }
    pthread_mutex_unlock(&cache->forecast_lock);
}
