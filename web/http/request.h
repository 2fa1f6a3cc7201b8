/* One request and its reply, as a route sees them. */
#ifndef MR_WEB_HTTP_REQUEST_H
#define MR_WEB_HTTP_REQUEST_H

#include "web/snapshot/snapshot.h"

typedef struct mr_request mr_request;

typedef enum {
    MR_REJECTED = -1, /* `err` says why, and its code gives the status unless the route set one. */
    MR_REPLIED,
    MR_DEFER,  /* Call me again in the engine's thread. */
    MR_PARKED, /* There only: call me again at the next publication, or at `parked_until`. */
} mr_route_result;

typedef mr_route_result mr_handler(mr_request *request, mr_error *err);

typedef struct {
    const char *method;
    const char *path; /* One that ends in '*' takes any rest, as the request's `tail`. */
    mr_handler *handle;
    const char *params; /* The query parameters that it knows, with commas. NULL: it ignores all. */
    /* Runs before a body is read, in any thread. May be NULL. */
    int (*admit)(mr_request *request, mr_error *err);
    size_t body_max;
} mr_route;

struct mr_request {
    mr_web *web;
    struct MHD_Connection *connection;
    const mr_route *route;
    void *data; /* The host's, for routes of its own. */
    const char *tail;
    mr_buffer body;
    const char *viewer; /* As a trusted proxy names them, or NULL. */

    const mr_web_snapshot *snapshot; /* The newest, during each call of the route. */
    mr_engine *engine;               /* NULL unless this is the engine's thread. */
    double parked_until;             /* On the monotonic clock. */
    uint64_t mark; /* For the route to remember something by while it is parked. */

    unsigned status;  /* 0 until there is a reply. */
    const char *type; /* Of the reply; by default JSON. */
    mr_pair header;   /* One more for the reply, if it has a name. */
    char header_room[300];
    uint64_t generation;
    mr_buffer reply;

    bool is_routed;
    size_t counted_bytes; /* Its part of the server's `unsent_bytes`. */
    mr_request *next;
};

/* NULL if it is absent or empty. */
const char *mr_request_header(const mr_request *request, const char *name);
const char *mr_request_param(const mr_request *request, const char *name);
bool mr_request_has_body(const mr_request *request);
/* Whether the client has closed the connection. */
bool mr_request_is_abandoned(const mr_request *request);
/* These leave `*value` alone if the parameter is absent. */
int mr_request_integer(const mr_request *request, const char *name, int64_t least, int64_t most,
                       int64_t *value, mr_error *err);
int mr_request_duration(const mr_request *request, const char *name, mr_time least, mr_time most,
                        mr_time *value, mr_error *err);
/* The `tail`, or else the parameter `id`: browsers and proxies rewrite a path that ends in "..". */
int mr_request_job_id(const mr_request *request, const char **id, mr_error *err);
/* Refuses a parameter that the route does not know, or that is given twice. */
int mr_request_check_params(const mr_request *request, mr_error *err);

/* Calls the route with the newest snapshot. If that gives a reply or a refusal, `status` is set. */
mr_route_result mr_request_run(mr_request *request);
/* Makes `err` the reply. */
void mr_request_reject(mr_request *request, const mr_error *err);

/* Begins the reply's object. */
mr_json_writer mr_reply_object(mr_request *request);

/* For a refusal with a status of the route's choosing. */
#define mr_reject_with(request, http_status, err, ...)                                             \
    ((request)->status = (http_status), mr_fail(err, MR_EINVAL, __VA_ARGS__))

#endif
