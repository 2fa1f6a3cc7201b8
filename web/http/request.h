/* One HTTP request and its reply, as a route's handler sees them. */
#pragma once

#include "util/os/unix_users.h"
#include "web/snapshot/snapshot.h"

typedef struct mr_request mr_request;

typedef enum {
    MR_REJECTED = -1, /* `err` says why, and its code gives the status unless the route set one. */
    MR_REPLIED,
    MR_DEFER,  /* The handler is to be called again, in the engine's thread. */
    MR_PARKED, /* From that thread: call it again at the next snapshot, or at `parked_until`. */
} mr_route_result;

typedef mr_route_result mr_handler(mr_request *request, mr_error *err);

typedef struct {
    const char *method;
    const char *path; /* If it ends in '*', the rest of the path is the request's `tail`. */
    mr_handler *handle;
    const char
        *params; /* The query parameters that it accepts, with commas. NULL ignores them all. */
    /* Runs before a body is read, in any thread. May be NULL. */
    int (*admit)(mr_request *request, mr_error *err);
    size_t body_max;
} mr_route;

struct mr_request {
    mr_web *web;
    struct MHD_Connection *connection;
    const mr_route *route;
    void *data; /* The pointer that was passed to mr_web_start_with. */
    const char *tail;
    mr_buffer body;
    const char *viewer;                /* The user whom a trusted proxy names, or NULL. */
    char local_name[MR_USER_NAME_MAX]; /* Holds `viewer` if a domain was taken off the name. */
    bool is_staff;                     /* The viewer sees every name in spite of `web.anonymize`. */

    /* The newest one, held during each call of the handler. It is NULL for a host's route. */
    const mr_web_snapshot *snapshot;
    mr_engine *engine;   /* NULL unless this is the engine's thread. */
    double parked_until; /* On the monotonic clock. */

    unsigned status;  /* 0 until there is a reply. */
    const char *type; /* The reply's Content-Type; by default JSON. */
    mr_pair header;   /* An extra header for the reply, if it has a name. */
    char header_text[300];
    uint64_t generation;
    uint64_t revision;
    mr_buffer reply;

    bool is_routed;
    size_t counted_bytes; /* Its part of the server's `unsent_bytes`. */
    mr_request *next;
};

/* These two return NULL if the header or parameter is absent or empty. */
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
/* Finds the job id in the `tail`, or else in the parameter `id`, which exists because browsers and
 * proxies rewrite a path that ends in "..". */
int mr_request_job_id(const mr_request *request, const char **id, mr_error *err);
/* Rejects a parameter that the route does not know, or that is given twice. */
int mr_request_check_params(const mr_request *request, mr_error *err);

/* Calls the handler with the newest snapshot. If it replies or rejects, `status` is set. */
mr_route_result mr_request_run(mr_request *request);
/* Makes `err` the reply. */
void mr_request_reject(mr_request *request, const mr_error *err);

/* Begins the reply's object. */
mr_json_writer mr_reply_object(mr_request *request);

/* Like mr_fail, with an HTTP status of the handler's choice. */
#define mr_reject_with(request, http_status, err, ...)                                             \
    ((request)->status = (http_status), mr_fail(err, MR_EINVAL, __VA_ARGS__))
