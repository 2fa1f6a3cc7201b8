/* Hands requests that need the engine from the HTTP threads to the engine's thread. Their
 * connections are suspended meanwhile. A request that waits for an event, as a long poll does, is
 * called parked. */
#pragma once

#include "web/http/request.h"
#include "web/http/timer.h"

typedef struct {
    mr_request *first;
    mr_request *last;
    size_t count;
} mr_request_queue;

/* Zero it, and then set the lock and the timer. */
typedef struct {
    pthread_mutex_t lock;
    mr_timer *timer;
    mr_request_queue waiting; /* The lock guards this and the next member. */
    bool closed;
    mr_request_queue parked; /* Only the engine's thread uses these. */
} mr_deferred;

/* For an HTTP thread. Returns false if the request was rejected instead. */
bool mr_deferred_add(mr_deferred *deferred, mr_request *request);

/* The functions below are for the engine's thread. */

/* Runs the waiting requests and the parked ones that are due, and sets the timer for the rest. */
void mr_deferred_run(mr_deferred *deferred, mr_engine *engine);
/* Makes every parked request due, so that its route is called again. */
void mr_deferred_unpark(mr_deferred *deferred);
/* Rejects every waiting or parked request, and any that come later. */
void mr_deferred_close(mr_deferred *deferred);
