/* GET /api/v1/forecast and /api/v1/curve: how two jobs' priorities, and one policy's points, change
 * as time passes. */
#include "engine/host.h"
#include "explain/job_context.h"
#include "explain/overtake_time.h"
#include "formats/io/text.h"
#include "util/os/clock.h"
#include "web/http/router.h"

enum { STEPS = 48, DAY = 86400 };

static const mr_time curve_limits[] = {60, 600, 3600, 21600, DAY, 604800};

static int read_horizon(const mr_request *request, mr_time *horizon, mr_error *err)
{
    *horizon = DAY;
    return mr_request_duration(request, "horizon", STEPS, MR_OVERTAKE_HORIZON, horizon, err);
}

static void write_steps(mr_json_writer *json, const char *key, mr_time from, mr_time horizon)
{
    mr_json_begin_array(json, key);
    for (mr_time step = 0; step <= STEPS; step++)
        mr_json_integer(json, NULL, from + horizon * step / STEPS);
    mr_json_end_array(json);
}

static void write_priorities(mr_json_writer *json, const mr_request *request, uint32_t position,
                             mr_time horizon)
{
    mr_row row = mr_row_at(&request->snapshot->index, position);
    double deadline = mr_monotonic_seconds() + MR_FORECAST_SECONDS / 2;
    mr_json_begin_object(json, NULL);
    mr_json_string(json, "id", row.id);
    mr_json_string(json, "partition", row.partition);
    mr_json_integer(json, "tier", row.tier);
    mr_json_begin_array(json, "priorities");
    for (mr_time step = 0; step <= STEPS; step++) {
        mr_time when = request->snapshot->queue.now + horizon * step / STEPS;
        const mr_explanation *then =
            mr_monotonic_seconds() < deadline
                ? mr_forecast(request->engine, row.id, row.partition, when, NULL)
                : NULL;
        mr_json_optional(json, NULL, then != NULL, then ? then->priority : 0);
    }
    mr_json_end_array(json);
    mr_json_end_object(json);
}

mr_route_result mr_serve_forecast(mr_request *request, mr_error *err)
{
    const char *ids[] = {mr_request_param(request, "job"), mr_request_param(request, "vs")};
    const char *partitions = mr_request_param(request, "partition");
    mr_job_positions found[MR_COUNT(ids)] = {0};
    mr_time horizon;
    if (!ids[0])
        return mr_fail(err, MR_EINVAL, "a forecast needs a job: add job=ID");
    if (read_horizon(request, &horizon, err) < 0)
        return MR_REJECTED;
    for (size_t i = 0; i < MR_COUNT(ids) && ids[i]; i++) {
        if (mr_find_positions(&request->snapshot->index, ids[i], partitions, &found[i], err) < 0)
            return mr_await_publication(request, ids[i]);
    }
    if (!request->engine)
        return MR_DEFER;

    size_t chosen[MR_COUNT(ids)];
    mr_choose_compared_rows(&request->snapshot->queue, &found[0], &found[1], chosen);
    mr_json_writer json = mr_reply_object(request);
    json.line_depth = 1;
    write_steps(&json, "times", request->snapshot->queue.now, horizon);
    mr_json_begin_array(&json, "series");
    for (size_t i = 0; i < MR_COUNT(ids) && ids[i]; i++)
        write_priorities(&json, request, found[i].items[chosen[i]], horizon);
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    return MR_REPLIED;
}

static int find_policy(const mr_request *request, size_t *index, mr_error *err)
{
    const char *name = mr_request_param(request, "policy");
    if (!name)
        return mr_fail(err, MR_EINVAL, "a curve needs a policy: add policy=NAME");
    for (*index = 0; *index < request->snapshot->pass.factor_count; ++*index) {
        if (strcmp(request->snapshot->factors[*index].name, name) == 0)
            return 0;
    }
    return mr_fail(err, MR_ENOENT, "there is no site factor '%s'", mr_excerpt(name).text);
}

/* Loads the job that is named, else the first of the queue, else a default one without an id. */
static int find_model(const mr_request *request, mr_job_copy *model, mr_error *err)
{
    const mr_queue_snapshot *queue = &request->snapshot->queue;
    const char *id = mr_request_param(request, "job");
    mr_job_positions found = {.count = 1};
    model->job = mr_job_defaults();
    if (id && mr_find_positions(&request->snapshot->index, id, NULL, &found, err) < 0)
        return -1;
    if (queue->count)
        mr_jobs_load(&queue->jobs, queue->rows.job[queue->row_at[found.items[0]]], model);
    return 0;
}

static void write_points(mr_json_writer *json, const mr_request *request, size_t index, mr_job job,
                         mr_time horizon)
{
    size_t series = MR_COUNT(curve_limits) + 1;
    double deadline = mr_monotonic_seconds() + MR_FORECAST_SECONDS / (double)series;
    mr_time now = request->snapshot->queue.now;
    mr_json_begin_array(json, "points");
    for (mr_time step = 0; step <= STEPS; step++) {
        int32_t points = 0;
        job.submit = job.eligible = now - horizon * step / STEPS;
        bool known = job.submit >= 0 && mr_monotonic_seconds() < deadline &&
                     mr_try_job(request->engine, index, &job, now, &points, NULL) == 0;
        mr_json_optional(json, NULL, known, points);
    }
    mr_json_end_array(json);
}

mr_route_result mr_serve_curve(mr_request *request, mr_error *err)
{
    size_t index;
    mr_time horizon;
    mr_job_copy model;
    if (find_policy(request, &index, err) < 0 || read_horizon(request, &horizon, err) < 0 ||
        find_model(request, &model, err) < 0)
        return MR_REJECTED;
    if (!request->engine)
        return MR_DEFER;

    mr_json_writer json = mr_reply_object(request);
    json.line_depth = 1;
    mr_json_string(&json, "policy", request->snapshot->factors[index].name);
    mr_json_string(&json, "job", model.job.id);
    write_steps(&json, "waits", 0, horizon);
    model.job.state = MR_READY;
    write_points(&json, request, index, model.job, horizon);
    mr_json_begin_array(&json, "series");
    for (size_t i = 0; i < MR_COUNT(curve_limits); i++) {
        model.job.time_limit = curve_limits[i];
        mr_json_begin_object(&json, NULL);
        mr_json_integer(&json, "time_limit", model.job.time_limit);
        write_points(&json, request, index, model.job, horizon);
        mr_json_end_object(&json);
    }
    mr_json_end_array(&json);
    mr_json_end_object(&json);
    return MR_REPLIED;
}
