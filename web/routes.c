#include "web/routes.h"

#include "formats/text.h"
#include "web/access.h"
#include "web/web.h"

#include <microhttpd.h>

/* The first path that fits is the one. */
static const mr_route routes[] = {
    {"GET", "/api/v1/jobs", mr_serve_jobs, "user,account,partition,qos,state,q,offset,limit"},
    {"GET", "/api/v1/jobs/*", mr_serve_job, "id,partition,vs"},
    {"GET", "/api/v1/forecast", mr_serve_forecast, "job,vs,partition,horizon"},
    {"GET", "/api/v1/histogram", mr_serve_histogram, "partition,buckets,scale"},
    {"GET", "/api/v1/history", mr_serve_history, ""},
    {"GET", "/api/v1/policies", mr_serve_policies, ""},
    {"GET", "/api/v1/curve", mr_serve_curve, "policy,job,horizon"},
    {"GET", "/api/v1/status", mr_serve_status, "after,wait"},
    {"GET", "/metrics", mr_serve_metrics, NULL},
    {"GET", "/healthz", mr_serve_health, NULL},
    {"GET", "/*", mr_serve_page, NULL},
};

/* The tail, if the path fits the route; else NULL. */
static const char *match(const mr_route *route, const char *path)
{
    size_t length = strcspn(route->path, "*");
    if (strncmp(route->path, path, length) != 0)
        return NULL;
    return route->path[length] || !path[length] ? path + length : NULL;
}

static int find_route(mr_request *request, const char *method, const char *path, mr_error *err)
{
    for (size_t i = 0; i < MR_COUNT(routes) && !request->route; i++) {
        if ((request->tail = match(&routes[i], path)))
            request->route = &routes[i];
    }
    if (!request->route)
        return mr_fail(err, MR_EINVAL, "'%s' is not a path", mr_excerpt(path).text);
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)
        return 0;
    request->header = (mr_pair){"Allow", "GET, HEAD"};
    return mr_refuse_with(request, MHD_HTTP_METHOD_NOT_ALLOWED, err,
                          "%s is not allowed here: use GET", mr_excerpt(method).text);
}

/* The page's links are relative, so its own address must end in a slash. */
static void redirect_to_folder(mr_request *request, const char *prefix)
{
    snprintf(request->header_room, sizeof request->header_room, "%s/", prefix);
    request->header = (mr_pair){"Location", request->header_room};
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
        redirect_to_folder(request, options->prefix);
        return 0;
    }
    if (strncmp(path, options->prefix, length) == 0 && path[length] == '/')
        path += length;
    if (find_route(request, method, path, err) < 0)
        return -1;
    if (mr_request_has_body(request))
        return mr_refuse_with(request, MHD_HTTP_CONTENT_TOO_LARGE, err, "%s takes no body", method);
    return mr_request_check_params(request, err);
}

void mr_route_request(mr_request *request, const char *method, const char *path)
{
    mr_error err;
    const mr_board *board = mr_shelf_borrow(&request->web->shelf);
    if (!request->status && route(request, &board->notices.options, method, path, &err) < 0)
        mr_request_refuse(request, &err);
    mr_shelf_return(&request->web->shelf, board);
}
