/* Starts the best ready jobs that fit what a worker has, or waits for one. */
#include "serve/feed/feed.h"
#include "serve/feed/take_terms.h"
#include "util/os/clock.h"

#include <microhttpd.h>

/* `ids` holds the jobs that the take has started, each with its NUL. */
static int reply(mr_request *request, const mr_take_terms *terms, const mr_buffer *ids,
                 mr_error *err)
{
    if (!terms->count)
        return mr_feed_reply_with_job(request, ids->bytes, err);
    mr_json_writer json = mr_reply_object(request);
    mr_json_begin_array(&json, "jobs");
    for (const char *id = ids->bytes; id < ids->bytes + ids->length; id += strlen(id) + 1) {
        mr_json_begin_object(&json, NULL);
        if (mr_feed_write_job(request, &json, id, err) < 0)
            return -1;
        mr_json_end_object(&json);
    }
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    return 0;
}

/* The worker counts its lease from the retry, so the lease must begin again then. */
static int repeat(mr_request *request, const mr_take_terms *terms, const mr_buffer *ids,
                  mr_error *err)
{
    mr_feed *feed = request->data;
    if (terms->lease &&
        mr_queue_renew_take(&feed->queue, terms->key, terms->lease, feed->now(feed->host), err) < 0)
        return -1;
    return reply(request, terms, ids, err);
}

static mr_route_result take(mr_request *request, const mr_take_terms *terms, mr_buffer *ids,
                            mr_error *err)
{
    mr_feed *feed = request->data;
    if (terms->key && mr_store_find_take(feed->queue.store, terms->key, ids, err) < 0)
        return mr_feed_outcome(request, -1, err);
    if (ids->length)
        return mr_feed_outcome(request, repeat(request, terms, ids, err), err);

    double now = mr_monotonic_seconds();
    if (request->parked_until <= 0)
        request->parked_until = now + (double)terms->wait;
    /* A job that is handed to a worker who has left would be lost. */
    bool has_left = mr_request_is_abandoned(request);
    const mr_durable_take wanted = {&terms->offer, (size_t)MR_MAX(terms->count, 1), terms->lease,
                                    terms->key};
    if (!has_left && mr_queue_take(&feed->queue, &wanted, feed->now(feed->host), ids, err) < 0)
        return mr_feed_outcome(request, -1, err);
    if (ids->length) {
        feed->changed(feed->host);
        return mr_feed_outcome(request, reply(request, terms, ids, err), err);
    }
    if (now < request->parked_until && !has_left)
        return MR_PARKED;
    request->status = MHD_HTTP_NO_CONTENT;
    return MR_REPLIED;
}

mr_route_result mr_feed_take(mr_request *request, mr_error *err)
{
    if (!request->engine)
        return MR_DEFER;
    mr_take_terms terms = {0};
    mr_buffer ids = {0};
    mr_route_result outcome = mr_read_take_terms(request, &terms, err) < 0
                                  ? MR_REJECTED
                                  : take(request, &terms, &ids, err);
    mr_buffer_clear(&ids);
    mr_take_terms_clear(&terms);
    return outcome;
}
