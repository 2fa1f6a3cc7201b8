#include "web/http/request.h"

#include "formats/io/text.h"
#include "formats/values/units.h"
#include "util/comma_list.h"
#include "web/web.h"

#include <microhttpd.h>
#include <poll.h>

static const char *look_up(const mr_request *request, enum MHD_ValueKind kind, const char *name)
{
    const char *value = MHD_lookup_connection_value(request->connection, kind, name);
    return value && *value ? value : NULL;
}

const char *mr_request_header(const mr_request *request, const char *name)
{
    return look_up(request, MHD_HEADER_KIND, name);
}

const char *mr_request_param(const mr_request *request, const char *name)
{
    return look_up(request, MHD_GET_ARGUMENT_KIND, name);
}

bool mr_request_has_body(const mr_request *request)
{
    const char *length = mr_request_header(request, "Content-Length");
    return (length && strcmp(length, "0") != 0) || mr_request_header(request, "Transfer-Encoding");
}

bool mr_request_is_abandoned(const mr_request *request)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return poll(&(struct pollfd){info->connect_fd, POLLRDHUP, 0}, 1, 0) > 0;
}

int mr_request_integer(const mr_request *request, const char *name, int64_t least, int64_t most,
                       int64_t *value, mr_error *err)
{
    const char *text = mr_request_param(request, name);
    if (text && mr_parse_integer_in(text, least, most, value, err) < 0)
        return mr_fail_at(err, "%s", name);
    return 0;
}

int mr_request_duration(const mr_request *request, const char *name, mr_time least, mr_time most,
                        mr_time *value, mr_error *err)
{
    const char *text = mr_request_param(request, name);
    if (!text)
        return 0;
    if (mr_parse_duration(text, MR_BARE_SECONDS, value, err) < 0)
        return mr_fail_at(err, "%s", name);
    if (*value < least || *value > most)
        return mr_fail(err, MR_EINVAL, "%s: '%s' is out of range: expected %s to %s", name,
                       mr_excerpt(text).text, mr_format_duration(least).text,
                       mr_format_duration(most).text);
    return 0;
}

int mr_request_job_id(const mr_request *request, const char **id, mr_error *err)
{
    const char *param = mr_request_param(request, "id");
    *id = param ? param : request->tail;
    if (param && *request->tail)
        return mr_fail(err, MR_EINVAL, "the path and the query both give an id: keep one");
    if (!**id)
        return mr_fail(err, MR_ENOENT,
                       "the path has no id: a job is /api/v1/jobs/ID, and the queue /api/v1/jobs");
    return 0;
}

typedef struct {
    const char *known;
    bool takes_body;
    uint32_t seen;
    int result;
    mr_error *err;
} param_check;

static enum MHD_Result check_param(void *data, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind, (void)value;
    param_check *check = data;
    if (!*name || strcmp(name, "_") == 0) /* Clients add "_" to bypass caches. */
        return MHD_YES;
    size_t index = mr_position_in_list(check->known, name);
    if (index == SIZE_MAX)
        check->result = mr_fail(check->err, MR_EINVAL, "unknown parameter '%s': expected %s%s",
                                mr_excerpt(name).text, *check->known ? check->known : "none",
                                check->takes_body ? "; all else goes in the body, as JSON" : "");
    else if (check->seen >> index & 1)
        check->result =
            mr_fail(check->err, MR_EINVAL,
                    "%s is given twice: give it once, with commas if it takes several names", name);
    else
        check->seen |= 1U << index;
    return check->result < 0 ? MHD_NO : MHD_YES;
}

int mr_request_check_params(const mr_request *request, mr_error *err)
{
    param_check check = {
        .known = request->route->params, .takes_body = request->route->body_max > 0, .err = err};
    if (check.known)
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, check_param, &check);
    return check.result;
}

mr_json_writer mr_reply_object(mr_request *request)
{
    mr_json_writer json = {.out = &request->reply, .line_depth = 2};
    mr_json_begin_object(&json, NULL);
    return json;
}

static unsigned status_of(mr_code code)
{
    switch (code) {
    case MR_EINVAL:
    case MR_ELIMIT:
        return MHD_HTTP_BAD_REQUEST;
    case MR_ENOENT:
        return MHD_HTTP_NOT_FOUND;
    case MR_EEXIST:
    case MR_ESTATE:
        return MHD_HTTP_CONFLICT;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void mr_request_reject(mr_request *request, const mr_error *err)
{
    if (request->status < MHD_HTTP_BAD_REQUEST)
        request->status = status_of(err->code);
    request->type = NULL;
    mr_buffer_clear(&request->reply);
    request->reply = (mr_buffer){0};
    mr_json_writer json = {.out = &request->reply};
    mr_json_begin_object(&json, NULL);
    mr_json_string(&json, "error", err->text);
    mr_json_end_object(&json);
}

static bool is_for_host_route(const mr_request *request)
{
    for (const mr_route *route = request->web->host_routes; route && route->path; route++) {
        if (route == request->route)
            return true;
    }
    return false;
}

static void release_snapshot(mr_request *request)
{
    if (request->snapshot)
        mr_publisher_release(&request->web->publisher, request->snapshot);
    request->snapshot = NULL;
}

mr_route_result mr_request_run(mr_request *request)
{
    mr_error err;
    request->snapshot = mr_publisher_acquire(&request->web->publisher);
    request->generation = request->snapshot->info.status.generation;
    request->revision = request->snapshot->info.revision;
    /* A host's handler may publish, and a publication waits for the snapshot to be released. */
    if (is_for_host_route(request))
        release_snapshot(request);
    mr_route_result outcome = request->route->handle(request, &err);
    release_snapshot(request);
    if (outcome == MR_REPLIED && mr_buffer_flush(&request->reply, &err) < 0)
        outcome = MR_REJECTED;
    if (outcome == MR_REJECTED)
        mr_request_reject(request, &err);
    else if (outcome == MR_REPLIED && !request->status)
        request->status = MHD_HTTP_OK;
    return outcome;
}
