#include "web/http/deferred.h"

#include "util/os/clock.h"

#include <math.h>
#include <microhttpd.h>

enum { PARKED_MAX = 600 }; /* Fewer than MR_CLIENTS_MAX, so that other clients can still connect. */

#define SLICE_SECONDS                                                                              \
    0.025 /* After this long the engine's thread returns to its loop, in case a pass is due. */

static void push(mr_request_queue *line, mr_request *request)
{
    request->next = NULL;
    *(line->count++ ? &line->last->next : &line->first) = request;
    line->last = request;
}

static mr_request *pop(mr_request_queue *line)
{
    mr_request *request = line->first;
    if (request) {
        line->first = request->next;
        line->count--;
    }
    return request;
}

static void turn_away(mr_request *request, unsigned status, const char *why)
{
    mr_error err;
    (void)mr_reject_with(request, status, &err, "%s: try again shortly", why);
    mr_request_reject(request, &err);
}

bool mr_deferred_add(mr_deferred *deferred, mr_request *request)
{
    pthread_mutex_lock(&deferred->lock);
    bool open = !deferred->closed;
    if (open) {
        MHD_suspend_connection(request->connection);
        push(&deferred->waiting, request);
    }
    pthread_mutex_unlock(&deferred->lock);
    if (open)
        mr_timer_fire_by(deferred->timer, 0);
    else
        turn_away(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is stopping");
    return open;
}

static mr_request *next_waiting(mr_deferred *deferred)
{
    pthread_mutex_lock(&deferred->lock);
    mr_request *request = pop(&deferred->waiting);
    pthread_mutex_unlock(&deferred->lock);
    return request;
}

/* Moves the parked requests that are due by `time` to the front of the queue. Returns the time at
 * which the next of the others is due. */
static double unpark_by(mr_deferred *deferred, double time)
{
    double next = INFINITY;
    pthread_mutex_lock(&deferred->lock);
    size_t newcomers = deferred->waiting.count;
    for (size_t left = deferred->parked.count; left > 0; left--) {
        mr_request *request = pop(&deferred->parked);
        if (request->parked_until > time)
            next = MR_MIN(next, request->parked_until);
        push(request->parked_until > time ? &deferred->parked : &deferred->waiting, request);
    }
    while (newcomers--)
        push(&deferred->waiting, pop(&deferred->waiting));
    pthread_mutex_unlock(&deferred->lock);
    return next;
}

static void run(mr_deferred *deferred, mr_request *request, mr_engine *engine)
{
    request->engine = engine;
    if (mr_request_run(request) == MR_PARKED) {
        if (deferred->parked.count < PARKED_MAX) {
            push(&deferred->parked, request);
            mr_timer_fire_by(deferred->timer, request->parked_until);
            return;
        }
        turn_away(request, MHD_HTTP_TOO_MANY_REQUESTS, "too many requests are waiting");
    }
    MHD_resume_connection(request->connection);
}

void mr_deferred_run(mr_deferred *deferred, mr_engine *engine)
{
    double began = mr_monotonic_seconds();
    mr_timer_fire_by(deferred->timer, unpark_by(deferred, began));
    for (mr_request *request; (request = next_waiting(deferred));) {
        run(deferred, request, engine);
        if (mr_monotonic_seconds() - began > SLICE_SECONDS) {
            mr_timer_fire_by(deferred->timer, 0);
            return;
        }
    }
}

void mr_deferred_unpark(mr_deferred *deferred)
{
    if (!deferred->parked.count)
        return;
    unpark_by(deferred, INFINITY);
    mr_timer_fire_by(deferred->timer, 0);
}

void mr_deferred_close(mr_deferred *deferred)
{
    unpark_by(deferred, INFINITY);
    pthread_mutex_lock(&deferred->lock);
    deferred->closed = true;
    pthread_mutex_unlock(&deferred->lock);
    for (mr_request *request; (request = next_waiting(deferred));) {
        turn_away(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is stopping");
        MHD_resume_connection(request->connection);
    }
}
