/* GET /api/v1/jobs/ID: one job's breakdown, and its comparison with another. */
#include "explain/array_id.h"
#include "explain/job_context.h"
#include "util/os/clock.h"
#include "web/http/access.h"
#include "web/http/router.h"
#include "web/web.h"

mr_route_result mr_await_publication(mr_request *request, const char *id)
{
    enum { WAIT_SECONDS = 10 };
    if (!request->web->host_routes)
        return MR_REJECTED;
    if (!request->engine)
        return MR_DEFER;
    const mr_jobs *shown = &request->snapshot->queue.jobs;
    uint32_t slot = mr_find_job_or_task(shown, id);
    const mr_job *job = mr_get_job(request->engine, id);
    bool is_behind = job && (slot == MR_NONE || mr_jobs_state(shown, slot) != job->state);
    double now = mr_monotonic_seconds();
    if (request->parked_until == 0)
        request->parked_until = now + WAIT_SECONDS;
    return is_behind && now < request->parked_until ? MR_PARKED : MR_REJECTED;
}

mr_route_result mr_serve_job(mr_request *request, mr_error *err)
{
    const char *id, *partitions = mr_request_param(request, "partition");
    const char *versus = mr_request_param(request, "vs");
    mr_job_query query = {.index = &request->snapshot->index,
                          .engine = request->engine,
                          .seconds = MR_FORECAST_SECONDS,
                          .hide = mr_hide_from_viewer,
                          .data = request};
    if (mr_request_job_id(request, &id, err) < 0)
        return MR_REJECTED;
    if (mr_find_positions(query.index, id, partitions, &query.job, err) < 0)
        return mr_await_publication(request, id);
    if (versus && mr_find_positions(query.index, versus, partitions, &query.versus, err) < 0)
        return mr_await_publication(request, versus);
    if (!request->engine)
        return MR_DEFER;

    query.forecast = request->web->forecasts ? request->web->forecasts->latest : NULL;
    query.audience = mr_audience_of(request);
    mr_job_report report;
    int result = mr_job_report_fill(&report, &query, err);
    if (result == 0)
        mr_json_job_report(&request->reply, &report);
    mr_job_report_clear(&report);
    return result;
}
