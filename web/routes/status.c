/* GET /api/v1/status, /api/v1/history and /healthz: the daemon's state, now and over time. */
#include "util/os/clock.h"
#include "web/http/access.h"
#include "web/http/router.h"

#include <math.h>
#include <microhttpd.h>
#include <time.h>

enum { DEFAULT_WAIT = 25, WAIT_MAX = 60, PARTITIONS_MAX = 1000 };

static void write_counters(mr_json_writer *json, const mr_web_snapshot *snapshot)
{
    const mr_counters *counters = &snapshot->queue.counters;
    mr_json_integer(json, "passes", (int64_t)counters->passes);
    mr_json_integer(json, "nsubmitted", (int64_t)counters->nsubmitted);
    mr_json_integer(json, "nready", (int64_t)counters->nready);
    mr_json_integer(json, "nblocked", (int64_t)counters->nblocked);
    mr_json_integer(json, "nheld", (int64_t)counters->nheld);
    mr_json_integer(json, "nrunning", (int64_t)counters->nrunning);
    mr_json_integer(json, "nfuture", (int64_t)mr_count_future_jobs(&snapshot->index));
    mr_json_integer(json, "max_priority", snapshot->max_priority);
}

static void write_partition(mr_json_writer *json, const mr_web_snapshot *snapshot, uint32_t symbol)
{
    const mr_queue_snapshot *queue = &snapshot->queue;
    const mr_partition_rows *rows = mr_partition_rows_of(&snapshot->index, symbol);
    mr_json_begin_object(json, NULL);
    mr_json_string(json, "name",
                   mr_symbols_text(&queue->jobs.texts[MR_TEXT_PARTITION].table, symbol));
    mr_json_integer(json, "tier", queue->tier[symbol]);
    mr_json_integer(json, "nready", rows->ready);
    mr_json_integer(json, "npending", rows->pending);
    if (rows->ready) {
        uint32_t first = queue->row_at[rows->first];
        mr_json_begin_object(json, "first");
        mr_json_string(json, "id", mr_ids_text(&queue->jobs.ids, queue->rows.job[first]));
        mr_json_integer(json, "priority", queue->rows.priority[first]);
        mr_json_end_object(json);
    } else {
        mr_json_null(json, "first");
    }
    mr_json_end_object(json);
}

static void write_partitions(mr_json_writer *json, const mr_web_snapshot *snapshot)
{
    size_t names = snapshot->queue.jobs.texts[MR_TEXT_PARTITION].table.count;
    mr_json_begin_array(json, "partitions");
    for (uint32_t symbol = 1, shown = 0; symbol <= names && shown < PARTITIONS_MAX; symbol++) {
        if (!mr_partition_rows_of(&snapshot->index, symbol)->pending)
            continue;
        write_partition(json, snapshot, symbol);
        shown++;
    }
    mr_json_end_array(json);
}

static void write_descriptions(mr_json_writer *json, const mr_web_snapshot *snapshot)
{
    mr_json_begin_object(json, "descriptions");
    for (size_t i = 0; i < snapshot->pass.factor_count; i++)
        mr_json_string(json, snapshot->factors[i].name,
                       mr_or_empty(snapshot->policies[i].description));
    mr_json_end_object(json);
}

static void write_settings(mr_json_writer *json, const mr_settings *settings)
{
    mr_json_integer(json, "calc_period", settings->calc_period);
    mr_json_begin_object(json, "weights");
    for (mr_builtin factor = 0; factor < MR_TRES; factor++)
        mr_json_integer(json, mr_builtin_name(factor), settings->weights[factor]);
    mr_json_end_object(json);
}

static void write_write_back(mr_json_writer *json, const mr_web_write_back *back)
{
    if (!back) {
        mr_json_null(json, "write_back");
        return;
    }
    mr_json_begin_object(json, "write_back");
    mr_json_integer(json, "written", (int64_t)back->written);
    mr_json_integer(json, "refused", (int64_t)back->refused);
    mr_json_integer(json, "behind", (int64_t)back->behind);
    mr_json_integer(json, "skipped", (int64_t)back->skipped);
    mr_json_number(json, "rate", back->rate);
    mr_json_boolean(json, "rate_limited", back->rate_limited);
    mr_json_end_object(json);
}

static int64_t utc_offset(time_t time)
{
    struct tm local;
    return localtime_r(&time, &local) ? local.tm_gmtoff : 0;
}

static void write_status(mr_request *request)
{
    const mr_web_snapshot *snapshot = request->snapshot;
    const mr_web_status *status = &snapshot->info.status;
    mr_factor_status factors[MR_FACTORS_MAX];
    mr_pass_report pass = mr_pass_for_viewer(request, factors);
    mr_json_writer json = mr_reply_object(request);
    json.line_depth = 1;
    mr_json_string(&json, "version", mr_version());
    mr_json_integer(&json, "instance", snapshot->info.instance);
    mr_json_integer(&json, "revision", (int64_t)snapshot->info.revision);
    mr_json_integer(&json, "generation", (int64_t)status->generation);
    mr_json_string(&json, "reload_error", mr_shown(request, status->reload_error));
    mr_json_string(&json, "source", mr_or_empty(status->source));
    mr_json_string(&json, "source_error", mr_shown(request, status->source_error));
    mr_json_string(&json, "warning", mr_shown(request, status->warning));
    write_write_back(&json, status->write_back);
    mr_json_boolean(&json, "stale", status->source_error || mr_web_snapshot_is_late(snapshot));
    mr_json_integer(&json, "now", snapshot->queue.now);
    mr_json_number(&json, "pass_age", floor(mr_monotonic_seconds() - snapshot->info.pass_at));
    mr_json_integer(&json, "utc_offset", utc_offset(snapshot->queue.now));
    mr_json_boolean(&json, "anonymized", mr_is_anonymized(request));
    mr_json_boolean(&json, "queue_tree", snapshot->queue.has_queue_tree);
    mr_json_boolean(&json, "has_history", snapshot->info.job_history != NULL);
    mr_json_string(&json, "viewer", request->viewer);
    write_counters(&json, snapshot);
    write_settings(&json, &snapshot->queue.settings);
    write_partitions(&json, snapshot);
    write_descriptions(&json, snapshot);
    mr_json_pass(&json, "pass", &pass);
    mr_json_end_object(&json);
}

/* With `after`, it sleeps until there is something newer, so that nobody needs to poll. */
mr_route_result mr_serve_status(mr_request *request, mr_error *err)
{
    int64_t seen = 0;
    mr_time wait = DEFAULT_WAIT;
    if (mr_request_integer(request, "after", 0, INT64_MAX, &seen, err) < 0 ||
        mr_request_duration(request, "wait", 0, WAIT_MAX, &wait, err) < 0)
        return MR_REJECTED;
    if (mr_request_param(request, "wait") && !mr_request_param(request, "after"))
        return mr_fail(err, MR_EINVAL, "wait needs after=REVISION, the last one that you saw");
    double now = mr_monotonic_seconds();
    if (request->parked_until == 0)
        request->parked_until = now + (double)wait;
    if ((uint64_t)seen == request->snapshot->info.revision && now < request->parked_until)
        return request->engine ? MR_PARKED : MR_DEFER;
    write_status(request);
    return MR_REPLIED;
}

mr_route_result mr_serve_health(mr_request *request, mr_error *err)
{
    (void)err;
    bool late = mr_web_snapshot_is_late(request->snapshot);
    request->status = late ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
    request->type = "text/plain; charset=utf-8";
    mr_put(&request->reply, late ? "a pass is overdue\n" : "ok\n");
    return MR_REPLIED;
}

/* Times are counted back from the present, so they rise even if the clock was set back. */
mr_route_result mr_serve_counter_history(mr_request *request, mr_error *err)
{
    (void)err;
    const mr_counter_history *history = &request->snapshot->info.history;
    struct timespec wall;
    timespec_get(&wall, TIME_UTC);
    double offset = (double)wall.tv_sec + (double)wall.tv_nsec / 1e9 - mr_monotonic_seconds();
    mr_json_writer json = mr_reply_object(request);
    mr_json_begin_array(&json, "samples");
    for (const mr_counter_sample *at = history->samples; at < history->samples + history->count;
         at++) {
        mr_json_begin_object(&json, NULL);
        mr_json_number(&json, "time", round((at->at + offset) * 1000) / 1000);
        mr_json_integer(&json, "nsubmitted", (int64_t)at->nsubmitted);
        mr_json_integer(&json, "nready", (int64_t)at->nready);
        mr_json_end_object(&json);
    }
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    return MR_REPLIED;
}
