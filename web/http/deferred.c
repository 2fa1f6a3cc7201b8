#include "web/http/deferred.h"

#include "util/os/clock.h"

#include <math.h>
#include <microhttpd.h>

enum { PARKED_MAX = 600 }; /* Leaves connections for others. */

#define TURN_SECONDS 0.025 /* Then the host gets its thread back, in case a pass is due. */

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

bool mr_deferred_add(mr_deferred *errands, mr_request *request)
{
    pthread_mutex_lock(&errands->lock);
    bool open = !errands->closed;
    if (open) {
        MHD_suspend_connection(request->connection);
        push(&errands->waiting, request);
    }
    pthread_mutex_unlock(&errands->lock);
    if (open)
        mr_timer_fire_by(errands->alarm, 0);
    else
        turn_away(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is stopping");
    return open;
}

static mr_request *next_waiting(mr_deferred *errands)
{
    pthread_mutex_lock(&errands->lock);
    mr_request *request = pop(&errands->waiting);
    pthread_mutex_unlock(&errands->lock);
    return request;
}

/* Those that have waited go before any newcomer. Gives the time at which the next of those that
 * stay is due. */
static double unpark_by(mr_deferred *errands, double time)
{
    double next = INFINITY;
    pthread_mutex_lock(&errands->lock);
    size_t newcomers = errands->waiting.count;
    for (size_t left = errands->parked.count; left > 0; left--) {
        mr_request *request = pop(&errands->parked);
        if (request->parked_until > time)
            next = MR_MIN(next, request->parked_until);
        push(request->parked_until > time ? &errands->parked : &errands->waiting, request);
    }
    while (newcomers--)
        push(&errands->waiting, pop(&errands->waiting));
    pthread_mutex_unlock(&errands->lock);
    return next;
}

static void run(mr_deferred *errands, mr_request *request, mr_engine *engine)
{
    request->engine = engine;
    if (mr_request_run(request) == MR_PARKED) {
        if (errands->parked.count < PARKED_MAX) {
            push(&errands->parked, request);
            mr_timer_fire_by(errands->alarm, request->parked_until);
            return;
        }
        turn_away(request, MHD_HTTP_TOO_MANY_REQUESTS, "too many requests are waiting");
    }
    MHD_resume_connection(request->connection);
}

void mr_deferred_run(mr_deferred *errands, mr_engine *engine)
{
    double began = mr_monotonic_seconds();
    mr_timer_fire_by(errands->alarm, unpark_by(errands, began));
    for (mr_request *request; (request = next_waiting(errands));) {
        run(errands, request, engine);
        if (mr_monotonic_seconds() - began > TURN_SECONDS) {
            mr_timer_fire_by(errands->alarm, 0);
            return;
        }
    }
}

void mr_deferred_unpark(mr_deferred *errands)
{
    if (!errands->parked.count)
        return;
    unpark_by(errands, INFINITY);
    mr_timer_fire_by(errands->alarm, 0);
}

void mr_deferred_close(mr_deferred *errands)
{
    unpark_by(errands, INFINITY);
    pthread_mutex_lock(&errands->lock);
    errands->closed = true;
    pthread_mutex_unlock(&errands->lock);
    for (mr_request *request; (request = next_waiting(errands));) {
        turn_away(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the server is stopping");
        MHD_resume_connection(request->connection);
    }
}
