/* Access control: the Host check, and what `web.anonymize` hides from a viewer. */
#pragma once

#include "explain/starts/starts_json.h"
#include "web/http/request.h"

/* Rejects a request for an unknown Host, and identifies the viewer. */
int mr_admit(mr_request *request, const mr_web_options *options, mr_error *err);

/* Whether other users' names are hidden from this request's viewer. */
static inline bool mr_is_anonymized(const mr_request *request)
{
    return request->snapshot->info.options.anonymize && !request->is_staff;
}

static inline mr_audience mr_audience_of(const mr_request *request)
{
    return (mr_audience){request->viewer, mr_is_anonymized(request)};
}

/* Whether the viewer may see the names on a job of `user`. */
bool mr_may_see(const mr_request *request, const char *user);
/* Returns `text`, or MR_HIDDEN under anonymize, as it could quote a job or a name. Accepts NULL. */
const char *mr_shown(const mr_request *request, const char *text);
/* Replaces what the viewer of an mr_request may not see in a row's explanation. */
void mr_hide_from_viewer(const void *request, mr_explained *explained);
/* Does the same in a job's history. */
void mr_hide_history_from_viewer(const mr_request *request, mr_job_history *job);
/* Returns the report on the last pass, less what the viewer may not see. */
mr_pass_report mr_pass_for_viewer(const mr_request *request,
                                  mr_factor_status factors[MR_FACTORS_MAX]);
