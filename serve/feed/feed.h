/* The job feed: routes through which other programs submit, change and take jobs. */
#pragma once

#include "conf/config.h"
#include "serve/feed/durable_queue.h"
#include "serve/feed/token.h"
#include "web/http/request.h"

/* The daemon sets the members. Only `token` may be used from other threads. */
typedef struct {
    mr_durable_queue queue;
    mr_token token;
    mr_feed_config settings;
    void *host;
    mr_time (*now)(void *host);
    void (*changed)(void *host); /* After each write or disk error, and before its reply. */
} mr_feed;

/* These routes need the mr_feed as their `data`. */
extern const mr_route mr_feed_routes[];

mr_handler mr_feed_take;

/* Writes the members of the job as it now stands. */
int mr_feed_write_job(mr_request *request, mr_json_writer *json, const char *id, mr_error *err);
/* Replies with the job as it now stands. */
int mr_feed_reply_with_job(mr_request *request, const char *id, mr_error *err);
/* Turns a handler's result into the route's. A disk error gets the status 507. */
mr_route_result mr_feed_outcome(mr_request *request, int result, const mr_error *err);
