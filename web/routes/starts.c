/* GET /api/v1/starts, /api/v1/user and /api/v1/plan: what the latest forecast says about jobs, one
 * user and the partitions. */
#include "explain/array_id.h"
#include "explain/starts/change.h"
#include "explain/starts/plan_json.h"
#include "explain/starts/user_report.h"
#include "util/os/clock.h"
#include "web/http/access.h"
#include "web/http/router.h"
#include "web/web.h"

#include <microhttpd.h>

enum { LIMIT_MAX = 20000, WAIT_SECONDS = 30 };

static const mr_web_forecasts *forecasts_of(const mr_request *request)
{
    static const mr_web_forecasts none = {
        .why_none = "There is no forecast, because this server knows jobs but no nodes."};
    return request->web->forecasts ? request->web->forecasts : &none;
}

static bool may_wait(mr_request *request)
{
    double now = mr_monotonic_seconds();
    if (request->parked_until == 0)
        request->parked_until = now + WAIT_SECONDS;
    return now < request->parked_until;
}

static bool awaits_first_forecast(mr_request *request)
{
    return !forecasts_of(request)->latest && forecasts_of(request)->is_behind && may_wait(request);
}

static int check_own_name(mr_request *request, const char *user, mr_error *err)
{
    if (!user || (mr_may_see(request, user) && !(mr_is_anonymized(request) && strchr(user, ','))))
        return 0;
    return mr_reject_with(request, MHD_HTTP_FORBIDDEN, err,
                          "names are hidden here: you can ask only about yourself and your jobs");
}

static int read_query(mr_request *request, mr_starts_query *query, mr_error *err)
{
    int64_t limit = LIMIT_MAX, suggests = 0;
    if (mr_request_integer(request, "limit", 0, LIMIT_MAX, &limit, err) < 0 ||
        mr_request_integer(request, "suggest", 0, 1, &suggests, err) < 0)
        return -1;
    *query = (mr_starts_query){.users = mr_request_param(request, "user"),
                               .ids = mr_request_param(request, "id"),
                               .limit = (size_t)limit,
                               .change = mr_request_param(request, "try"),
                               .wants_suggestions = suggests,
                               .audience = mr_audience_of(request)};
    if (query->wants_suggestions && (!query->ids || query->change))
        return mr_fail(err, MR_EINVAL, "suggest is for one job as it is: give id=ID, and no try");
    return check_own_name(request, query->users, err);
}

/* What cannot work is rejected here, so that it does not use up the quota for trials. */
static int check_trial(mr_request *request, const mr_start_forecast *forecast,
                       const mr_starts_query *query, mr_error *err)
{
    mr_trial_change change = mr_no_job_change();
    const mr_job_start *job = NULL;
    if (query->change && mr_parse_job_change(query->change, &change, err) < 0)
        return mr_fail_at(err, "try");
    if (query->ids && !(job = mr_require_start(forecast, query->ids, err)))
        return -1;
    if (check_own_name(request, job ? mr_job_of(forecast, job)->user : change.user, err) < 0)
        return -1;
    return mr_check_job_change(forecast, job, &change, err) < 0 ? mr_fail_at(err, "try") : 0;
}

static mr_route_result serve_trial(mr_request *request, const mr_starts_query *query, mr_error *err)
{
    const mr_web_forecasts *forecasts = forecasts_of(request);
    if (check_trial(request, forecasts->latest, query, err) < 0)
        return MR_REJECTED;
    mr_trial_state state = forecasts->ask(forecasts->data, query, &request->reply, err);
    if (state == MR_TRIAL_ANSWERED || state == MR_TRIAL_FAILED)
        return state == MR_TRIAL_ANSWERED ? MR_REPLIED : MR_REJECTED;
    if (state == MR_TRIAL_UNDER_WAY && may_wait(request))
        return MR_PARKED;
    request->header = (mr_pair){"Retry-After", "5"};
    return mr_reject_with(request, MHD_HTTP_TOO_MANY_REQUESTS, err,
                          "too many changes are being tried: try again in a few seconds");
}

/* Returns whether the query is for one job that the queue has and the forecast does not have yet.
 */
static bool is_for_newer_job(const mr_request *request, const mr_starts_query *query)
{
    const mr_web_forecasts *forecasts = forecasts_of(request);
    const mr_jobs *jobs = &request->snapshot->queue.jobs;
    uint32_t slot = query->ids ? mr_find_job_or_task(jobs, query->ids) : MR_NONE;
    return slot != MR_NONE && mr_is_pending(mr_jobs_state(jobs, slot)) && forecasts->is_behind &&
           !mr_find_start(forecasts->latest, query->ids);
}

mr_route_result mr_serve_starts(mr_request *request, mr_error *err)
{
    mr_starts_query query;
    if (read_query(request, &query, err) < 0)
        return MR_REJECTED;
    if (!request->engine)
        return MR_DEFER;
    const mr_web_forecasts *forecasts = forecasts_of(request);
    if (awaits_first_forecast(request) ||
        (forecasts->latest && is_for_newer_job(request, &query) && may_wait(request)))
        return MR_PARKED;
    if (!forecasts->latest) {
        mr_json_starts_unknown(&request->reply, request->engine, request->snapshot->queue.now,
                               forecasts->why_none, &query);
        return MR_REPLIED;
    }
    if (query.change || query.wants_suggestions)
        return serve_trial(request, &query, err);
    return mr_json_starts(&request->reply, forecasts->latest, &query, (mr_forecast_pace){0}, err);
}

/* Writes a reply that says why there is no forecast, and has the given lists empty. */
static mr_route_result reply_without_forecast(mr_request *request, const char *const *lists)
{
    mr_audience audience = mr_audience_of(request);
    mr_json_writer json =
        mr_json_begin_forecast(&request->reply, NULL, request->snapshot->queue.now,
                               forecasts_of(request)->why_none, &audience);
    for (; *lists; lists++) {
        mr_json_begin_array(&json, *lists);
        mr_json_end_array(&json);
    }
    mr_json_end_object(&json);
    return MR_REPLIED;
}

mr_route_result mr_serve_user(mr_request *request, mr_error *err)
{
    const char *name = mr_request_param(request, "name");
    if (!name && !(name = request->viewer))
        return mr_fail(err, MR_EINVAL, "this route needs a user: add name=NAME");
    if (check_own_name(request, name, err) < 0)
        return MR_REJECTED;
    if (!request->engine)
        return MR_DEFER;
    if (awaits_first_forecast(request))
        return MR_PARKED;
    const mr_start_forecast *forecast = forecasts_of(request)->latest;
    if (!forecast)
        return reply_without_forecast(request, (const char *[]){"jobs", "limits", "shares", NULL});
    mr_audience audience = mr_audience_of(request);
    mr_user_outlook user = {0};
    int status = mr_user_outlook_fill(&user, forecast, name, err);
    if (status == 0)
        mr_json_user(&request->reply, forecast, &user, &audience);
    mr_user_outlook_clear(&user);
    return status;
}

mr_route_result mr_serve_plan(mr_request *request, mr_error *err)
{
    if (!request->engine)
        return MR_DEFER;
    if (awaits_first_forecast(request))
        return MR_PARKED;
    const mr_start_forecast *forecast = forecasts_of(request)->latest;
    mr_audience audience = mr_audience_of(request);
    if (!forecast)
        return reply_without_forecast(request, (const char *[]){"times", "partitions", NULL});
    return mr_json_plan(&request->reply, forecast, &audience, err);
}
