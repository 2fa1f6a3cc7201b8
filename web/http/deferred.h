/* Requests that wait for the engine's thread, with their connections suspended. */
#ifndef MR_WEB_HTTP_DEFERRED_H
#define MR_WEB_HTTP_DEFERRED_H

#include "web/http/request.h"
#include "web/http/timer.h"

typedef struct {
    mr_request *first;
    mr_request *last;
    size_t count;
} mr_request_queue;

/* Start with only the lock and the alarm set. */
typedef struct {
    pthread_mutex_t lock;
    mr_timer *alarm;
    mr_request_queue waiting; /* Under the lock, like the next. */
    bool closed;
    mr_request_queue parked; /* The engine's thread alone has these. */
} mr_deferred;

/* From the thread that serves the request. False if it has been refused instead. */
bool mr_deferred_add(mr_deferred *errands, mr_request *request);

/* The rest belong to the engine's thread. */

/* Runs those that wait and those whose parking is over, and sets the alarm for what is left. */
void mr_deferred_run(mr_deferred *errands, mr_engine *engine);
/* Puts the parked ones back in line. */
void mr_deferred_unpark(mr_deferred *errands);
/* Refuses them all, and any that follow. */
void mr_deferred_close(mr_deferred *errands);

#endif
