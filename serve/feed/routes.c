/* The feed's HTTP routes, except for /take, which is in take.c. */
#include "formats/values/units.h"
#include "serve/feed/feed.h"
#include "serve/feed/request_body.h"
#include "serve/feed/resources.h"
#include "web/web.h"

#include <microhttpd.h>

enum { BATCH_BYTES_MAX = 32 << 20, BODY_BYTES_MAX = 1 << 20, RUNNING_MAX = 5000 };

static int admit(mr_request *request, mr_error *err)
{
    mr_feed *feed = request->data;
    if (mr_token_matches(&feed->token, mr_request_header(request, "Authorization")))
        return 0;
    request->header = (mr_pair){"WWW-Authenticate", "Bearer"};
    return mr_reject_with(request, MHD_HTTP_UNAUTHORIZED, err,
                          "this needs the feed's token: send 'Authorization: Bearer TOKEN'");
}

mr_route_result mr_feed_outcome(mr_request *request, int result, const mr_error *err)
{
    const mr_feed *feed = request->data;
    if (result < 0 && err->code == MR_EIO) {
        request->status = MHD_HTTP_INSUFFICIENT_STORAGE;
        feed->changed(feed->host);
    }
    return result < 0 ? MR_REJECTED : MR_REPLIED;
}

static void write_field(mr_json_writer *json, const mr_job *job, const mr_field *field)
{
    const void *member = (const char *)job + field->offset;
    if (field->unit == MR_UNIT_STATE)
        mr_json_string(json, field->name, mr_state_name(job->state));
    else if (field->type == MR_TYPE_TEXT)
        mr_json_string(json, field->name, mr_or_empty(*(const char *const *)member));
    else if (*(const int64_t *)member == MR_UNSET)
        mr_json_null(json, field->name);
    else if (*(const int64_t *)member == MR_NEVER)
        mr_json_string(json, field->name, field->unit == MR_UNIT_TIME ? "never" : "unlimited");
    else
        mr_json_integer(json, field->name, *(const int64_t *)member);
}

static void write_time(mr_json_writer *json, const char *key, mr_time time)
{
    if (time)
        mr_json_integer(json, key, time);
    else
        mr_json_null(json, key);
}

/* The run is written as a string, since many clients would round so large a number. */
static void write_job_members(mr_json_writer *json, const mr_job *job, const mr_feed_record *record)
{
    for (const mr_field *field = mr_fields; field->name; field++) {
        if (field->flags & MR_IN_FILES)
            write_field(json, job, field);
    }
    mr_json_begin_object(json, "extra");
    for (size_t i = 0; i < job->extra_count; i++)
        mr_json_string(json, job->extra[i].name, job->extra[i].value);
    mr_json_end_object(json);
    mr_json_string(json, "run",
                   job->state == MR_RUNNING ? mr_format_integer(record->run).text : NULL);
    mr_json_string(json, "partition", record->ran_in);
    mr_json_string(json, "key", record->take_key);
    mr_write_resources(json, job->tres);
    mr_json_integer(json, "array_task", job->array_task);
    write_time(json, "lease_expires", job->state == MR_RUNNING ? record->due : 0);
    write_time(json, "delayed_until", job->state == MR_RUNNING ? 0 : record->due);
}

int mr_feed_write_job(mr_request *request, mr_json_writer *json, const char *id, mr_error *err)
{
    const mr_feed *feed = request->data;
    const mr_job *job = mr_get_job(request->engine, id);
    mr_stored_job stored;
    if (mr_store_find(feed->queue.store, id, &stored, err) <= 0) {
        request->status = MHD_HTTP_INTERNAL_SERVER_ERROR;
        return mr_fail(err, MR_ESTATE, "the change was made, but the job cannot be read back");
    }
    if (job) {
        write_job_members(json, job, &stored.record);
    } else {
        mr_json_string(json, "id", id);
        mr_json_string(json, "state", stored.ending);
    }
    return 0;
}

int mr_feed_reply_with_job(mr_request *request, const char *id, mr_error *err)
{
    mr_json_writer json = mr_reply_object(request);
    json.line_depth = 0;
    int result = mr_feed_write_job(request, &json, id, err);
    mr_json_end_object(&json);
    return result;
}

static void write_note(void *json, const char *text)
{
    mr_json_string(json, NULL, text);
}

static mr_request_body body_of(const mr_request *request)
{
    const mr_feed *feed = request->data;
    return (mr_request_body){.bytes = &request->body,
                             .now = feed->now(feed->host),
                             .sent_at = mr_request_param(request, "sent_at"),
                             .aligns_clocks = feed->settings.align_clocks};
}

static int submit_batch(mr_request *request, bool presumes_new, mr_error *err)
{
    mr_feed *feed = request->data;
    request->reply.length = 0;
    mr_json_writer json = mr_reply_object(request);
    json.line_depth = 0;
    mr_json_begin_array(&json, "notes"); /* Notes are written while the body is read. */
    mr_request_body body = body_of(request);
    body.reader = (mr_job_reader){.log = write_note, .log_data = &json};
    mr_job_batch batch = {.queue = &feed->queue, .now = body.now, .presumes_new = presumes_new};
    int result = mr_batch_begin(&batch, err) < 0 ? -1 : mr_read_submissions(&body, &batch, err);
    result = mr_batch_end(&batch, result, err);
    mr_json_end_array(&json);
    mr_json_integer(&json, "submitted", (int64_t)batch.added);
    mr_json_integer(&json, "unchanged", (int64_t)batch.unchanged);
    mr_json_end_object(&json);
    if (result == 0 && batch.added) {
        mr_deferred_unpark(&request->web->deferred);
        feed->changed(feed->host);
    }
    mr_buffer_clear(&batch.ids);
    mr_request_body_clear(&body);
    return result;
}

/* Most batches have only new jobs, so that is tried first. If it fails, the batch is rolled back
 * and read again with a look-up of each id. */
static mr_route_result submit(mr_request *request, mr_error *err)
{
    if (!request->engine)
        return MR_DEFER;
    int result = submit_batch(request, true, err);
    if (result < 0 && err->code != MR_EIO)
        result = submit_batch(request, false, err);
    return mr_feed_outcome(request, result, err);
}

static int apply(mr_request *request, const mr_job_change *change, mr_time now, mr_error *err)
{
    mr_feed *feed = request->data;
    if (mr_queue_change(&feed->queue, change, now, err) < 0)
        return -1;
    const mr_job *job = mr_get_job(request->engine, change->id);
    if (job && job->state == MR_READY)
        mr_deferred_unpark(&request->web->deferred);
    feed->changed(feed->host);
    return mr_feed_reply_with_job(request, change->id, err);
}

static mr_route_result change_or_cancel(mr_request *request, mr_error *err)
{
    if (!request->engine)
        return MR_DEFER;
    bool cancels = strcmp(request->route->method, "DELETE") == 0;
    mr_job_change change = {.action = cancels ? MR_DO_CANCEL : MR_DO_NOTHING};
    if (mr_request_job_id(request, &change.id, err) < 0)
        return MR_REJECTED;
    mr_request_body body = body_of(request);
    const mr_job *job = mr_get_job(request->engine, change.id);
    int result = cancels ? 0 : mr_read_change(&body, job, &change, err);
    if (result == 0)
        result = apply(request, &change, body.now, err);
    mr_request_body_clear(&body);
    return mr_feed_outcome(request, result, err);
}

static int write_running(void *json, const mr_job *job, const mr_feed_record *record, mr_error *err)
{
    (void)err;
    mr_json_begin_object(json, NULL);
    write_job_members(json, job, record);
    mr_json_end_object(json);
    return 0;
}

static mr_route_result list_running(mr_request *request, mr_error *err)
{
    const mr_feed *feed = request->data;
    int64_t limit = 1000;
    if (mr_request_integer(request, "limit", 0, RUNNING_MAX, &limit, err) < 0)
        return MR_REJECTED;
    if (!request->engine)
        return MR_DEFER;
    mr_json_writer json = mr_reply_object(request);
    mr_json_integer(&json, "total", (int64_t)mr_get_counters(request->engine)->nrunning);
    mr_json_begin_array(&json, "jobs");
    const char *after = mr_or_empty(mr_request_param(request, "after"));
    int result = mr_store_each_running(feed->queue.store, after, limit, write_running, &json, err);
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    return result;
}

const mr_route mr_feed_routes[] = {
    {"POST", "/api/v1/jobs", submit, "sent_at", admit, BATCH_BYTES_MAX},
    {"PATCH", "/api/v1/jobs/*", change_or_cancel, "id,sent_at", admit, BODY_BYTES_MAX},
    {"DELETE", "/api/v1/jobs/*", change_or_cancel, "id", admit, 0},
    {"POST", "/api/v1/take", mr_feed_take,
     "partition,account,queue,nodes,cpus,gpus,memory,time_limit,resources,"
     "one_task,count,lease,wait,key",
     admit, BODY_BYTES_MAX},
    {"GET", "/api/v1/running", list_running, "after,limit", admit, 0},
    {0},
};
