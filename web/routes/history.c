/* GET /api/v1/history?job=ID and /api/v1/accuracy: what the history file has recorded. */
#include "web/http/access.h"
#include "web/http/router.h"

#include <stdlib.h>

static const mr_history_source *find_source(const mr_request *request, mr_error *err)
{
    const mr_history_source *source = request->snapshot->info.job_history;
    if (!source)
        mr_set_error(err, MR_ENOENT, "this server keeps no history: start it with --history FILE");
    return source;
}

static int read_job(const mr_request *request, const char *id, mr_job_history *job, mr_error *err)
{
    const mr_history_source *source = find_source(request, err);
    if (!source || source->read_job(source->path, id, job, err) < 0)
        return -1;
    mr_hide_history_from_viewer(request, job);
    return 0;
}

mr_route_result mr_serve_history(mr_request *request, mr_error *err)
{
    const char *id = mr_request_param(request, "job"), *other = mr_request_param(request, "vs");
    if (!id && other)
        return mr_fail(err, MR_EINVAL, "vs needs a job to compare with: add job=ID");
    if (!id)
        return mr_serve_counter_history(request, err);
    mr_job_history job = {0}, versus = {0};
    bool failed = read_job(request, id, &job, err) < 0 ||
                  (other && read_job(request, other, &versus, err) < 0);
    if (!failed)
        mr_json_job_history(&(mr_json_writer){.out = &request->reply, .line_depth = 2}, NULL, &job,
                            other ? &versus : NULL);
    mr_job_history_clear(&job);
    mr_job_history_clear(&versus);
    return failed ? MR_REJECTED : MR_REPLIED;
}

mr_route_result mr_serve_accuracy(mr_request *request, mr_error *err)
{
    const mr_history_source *source = find_source(request, err);
    if (!source)
        return MR_REJECTED;
    mr_forecast_outcomes *outcomes = malloc(sizeof *outcomes);
    int result =
        outcomes ? source->read_outcomes(source->path, outcomes, err) : mr_fail_memory(err);
    if (result == 0) {
        mr_json_writer json = mr_reply_object(request);
        mr_json_forecast_accuracy(&json, outcomes);
        mr_json_end_object(&json);
    }
    free(outcomes);
    return result;
}
