#include "web/http/router.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "web/http/access.h"
#include "web/web.h"

#include <microhttpd.h>

static const mr_route routes[] = {
    {"GET", "/api/v1/jobs", mr_serve_jobs,
     .params = "user,account,partition,qos,queue,state,case,q,offset,limit"},
    {"GET", "/api/v1/jobs/*", mr_serve_job, .params = "id,partition,vs"},
    {"GET", "/api/v1/forecast", mr_serve_forecast, .params = "job,vs,partition,horizon"},
    {"GET", "/api/v1/starts", mr_serve_starts, .params = "user,id,limit,try,suggest"},
    {"GET", "/api/v1/user", mr_serve_user, .params = "name"},
    {"GET", "/api/v1/plan", mr_serve_plan, .params = ""},
    {"GET", "/api/v1/histogram", mr_serve_histogram, .params = "partition,buckets,scale"},
    {"GET", "/api/v1/history", mr_serve_history, .params = "job,vs"},
    {"GET", "/api/v1/accuracy", mr_serve_accuracy, .params = ""},
    {"GET", "/api/v1/policies", mr_serve_policies, .params = ""},
    {"GET", "/api/v1/curve", mr_serve_curve, .params = "policy,job,horizon"},
    {"GET", "/api/v1/status", mr_serve_status, .params = "after,wait"},
    {"GET", "/metrics", mr_serve_metrics, .params = NULL},
    {"GET", "/healthz", mr_serve_health, .params = NULL},
    {0},
};

static const mr_route any_other_path[] = {{"GET", "/*", mr_serve_page, .params = NULL}, {0}};

/* The tail, if the path fits the route; else NULL. */
static const char *match(const mr_route *route, const char *path)
{
    size_t length = strcspn(route->path, "*");
    if (strncmp(route->path, path, length) != 0)
        return NULL;
    return route->path[length] || !path[length] ? path + length : NULL;
}

/* Takes the route that fits. Lists in `header_text` the methods of those whose path alone does. */
static void search(mr_request *request, const mr_route *list, const char *method, const char *path)
{
    for (const mr_route *route = list; route && route->path; route++) {
        const char *tail = match(route, path);
        size_t used = strlen(request->header_text);
        if (!tail)
            continue;
        snprintf(request->header_text + used, sizeof request->header_text - used, "%s%s%s",
                 used ? ", " : "", route->method, strcmp(route->method, "GET") ? "" : ", HEAD");
        if (strcmp(route->method, strcmp(method, "HEAD") ? method : "GET") == 0) {
            request->route = route;
            request->tail = tail;
        }
    }
}

static int find_route(mr_request *request, const char *method, const char *path, mr_error *err)
{
    const char *allowed = request->header_text;
    search(request, routes, method, path);
    search(request, request->web->host_routes, method, path);
    if (!*allowed && strncmp(path, "/api/", strlen("/api/")) != 0)
        search(request, any_other_path, method, path);
    if (request->route)
        return 0;
    if (!*allowed)
        return mr_fail(err, MR_ENOENT, "there is no '%s' here: /openapi.yaml lists the routes",
                       mr_excerpt(path).text);
    request->header = (mr_pair){"Allow", allowed};
    return mr_reject_with(request, MHD_HTTP_METHOD_NOT_ALLOWED, err,
                          "%s is not allowed here: use %s, or see /openapi.yaml",
                          mr_excerpt(method).text, allowed);
}

static int check_encoding(mr_request *request, mr_error *err)
{
    const char *encoding = mr_request_header(request, "Content-Encoding");
    if (!encoding || mr_same_word(encoding, "identity") || !mr_request_has_body(request))
        return 0;
    return mr_reject_with(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, err,
                          "the body is in '%s': send it uncompressed", mr_excerpt(encoding).text);
}

static int check_body_size(mr_request *request, uint64_t size, mr_error *err)
{
    const mr_route *route = request->route;
    if (!route->body_max && mr_request_has_body(request))
        return mr_reject_with(request, MHD_HTTP_CONTENT_TOO_LARGE, err, "%s takes no body",
                              route->method);
    if (size > route->body_max)
        return mr_reject_with(request, MHD_HTTP_CONTENT_TOO_LARGE, err,
                              "the body is larger than the limit of %zu MiB",
                              route->body_max >> 20);
    return 0;
}

void mr_receive_body(mr_request *request, const char *bytes, size_t length)
{
    mr_error err;
    if (request->status)
        return;
    mr_put_bytes(&request->body, bytes, length);
    if (check_body_size(request, request->body.length, &err) < 0 ||
        mr_buffer_flush(&request->body, &err) < 0)
        mr_request_reject(request, &err);
}

/* The page's links are relative, so its own address must end in a slash. */
static void redirect_to_directory(mr_request *request, const char *prefix)
{
    snprintf(request->header_text, sizeof request->header_text, "%s/", prefix);
    request->header = (mr_pair){"Location", request->header_text};
    request->status = MHD_HTTP_FOUND;
}

/* A path without the prefix is served too: a proxy may have taken it off. */
static int route(mr_request *request, const mr_web_options *options, const char *method,
                 const char *path, mr_error *err)
{
    if (mr_admit(request, options, err) < 0)
        return -1;
    size_t length = strlen(options->prefix);
    if (length && strcmp(path, options->prefix) == 0) {
        redirect_to_directory(request, options->prefix);
        return 0;
    }
    if (strncmp(path, options->prefix, length) == 0 && path[length] == '/')
        path += length;
    request->data = request->web->host_data;
    int64_t size = 0;
    mr_parse_integer(mr_or_empty(mr_request_header(request, "Content-Length")), &size, NULL);
    if (find_route(request, method, path, err) < 0 ||
        (request->route->admit && request->route->admit(request, err) < 0) ||
        check_body_size(request, (uint64_t)size, err) < 0 || check_encoding(request, err) < 0)
        return -1;
    return mr_request_check_params(request, err);
}

void mr_route_request(mr_request *request, const char *method, const char *path)
{
    mr_error err;
    const mr_web_snapshot *snapshot = mr_publisher_acquire(&request->web->publisher);
    if (!request->status && route(request, &snapshot->info.options, method, path, &err) < 0)
        mr_request_reject(request, &err);
    mr_publisher_release(&request->web->publisher, snapshot);
}
