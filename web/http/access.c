#include "web/http/access.h"

#include "engine/jobs/fields.h"
#include "explain/pending_reason.h"
#include "formats/io/text.h"
#include "formats/values/address.h"
#include "util/comma_list.h"
#include "web/http/viewer.h"
#include "web/web.h"

#include <microhttpd.h>

static bool lists_host(const char *list, const char *wanted)
{
    MR_FOR_EACH_WORD (item, list) {
        mr_address listed;
        if (mr_parse_host(mr_item_string(item).text, &listed, NULL) == 0 &&
            mr_same_word(listed.host, wanted))
            return true;
    }
    return false;
}

/* Guards against DNS rebinding. That attack needs a host name, so IP addresses are accepted. No
 * browser can reach a Unix socket, so there the names are left to the proxy unless some are listed.
 */
static int check_host(mr_request *request, const mr_web_options *options, mr_error *err)
{
    mr_address asked;
    unsigned char ip[16];
    if (mr_is_on_unix_socket(request->web) && !*mr_or_empty(options->hosts))
        return 0;
    if (mr_parse_host(mr_or_empty(mr_request_header(request, "Host")), &asked, err) < 0)
        return mr_fail_at(err, "the Host header");
    if (mr_parse_ip(asked.host, ip, NULL) == 0 || mr_same_word(asked.host, "localhost") ||
        mr_same_word(asked.host, request->web->host) || lists_host(options->hosts, asked.host))
        return 0;
    return mr_reject_with(request, MHD_HTTP_FORBIDDEN, err,
                          "'%s' is not a name of this server: add it to web.hosts",
                          mr_excerpt(asked.host).text);
}

int mr_admit(mr_request *request, const mr_web_options *options, mr_error *err)
{
    return check_host(request, options, err) < 0 ? -1 : mr_identify_viewer(request, options, err);
}

bool mr_may_see(const mr_request *request, const char *user)
{
    return !mr_is_anonymized(request) || (request->viewer && strcmp(request->viewer, user) == 0);
}

const char *mr_shown(const mr_request *request, const char *text)
{
    return text && *text && mr_is_anonymized(request) ? MR_HIDDEN : text;
}

/* A field that rows show is hidden even if it is empty. Any other stays empty, so that a summary
 * does not speak of a reservation that the job lacks. */
static void hide_private_fields(mr_job *job)
{
#define HIDE(constant, member, flags, ...)                                                         \
    if (((flags)&MR_PRIVATE) && (((flags)&MR_IN_RANKING) || *mr_or_empty(job->member)))            \
        job->member = MR_HIDDEN;
    MR_GIVEN_TEXTS(HIDE)
#undef HIDE
}

/* A pending reason of one word is a code. Slurm's longer reasons may name accounts. */
static const char *public_reason(const char *reason)
{
    return strpbrk(mr_or_empty(reason), " _") ? MR_HIDDEN : reason;
}

static void hide_worded_reason(mr_job_copy *copy)
{
    for (size_t i = 0; i < copy->job.extra_count; i++) {
        mr_pair *extra = &copy->extra[i];
        if (strcmp(extra->name, MR_EXTRA_REASON) == 0)
            extra->value = public_reason(extra->value);
    }
}

void mr_hide_history_from_viewer(const mr_request *request, mr_job_history *job)
{
    if (mr_may_see(request, job->user))
        return;
    job->name = job->user = job->account = MR_HIDDEN;
    for (size_t i = 0; i < job->sample_count; i++)
        job->samples[i].reason = public_reason(job->samples[i].reason);
}

void mr_hide_from_viewer(const void *request, mr_explained *explained)
{
    /* Even the error of one's own job may quote a table of names. */
    for (size_t i = 0; i < explained->why.site_part_count; i++)
        explained->site_parts[i].error = mr_shown(request, explained->site_parts[i].error);
    mr_job *job = &explained->job.job;
    if (!mr_may_see(request, job->user)) {
        hide_private_fields(job);
        hide_worded_reason(&explained->job);
    }
}

mr_pass_report mr_pass_for_viewer(const mr_request *request,
                                  mr_factor_status factors[MR_FACTORS_MAX])
{
    mr_pass_report pass = request->snapshot->pass;
    for (size_t i = 0; i < pass.factor_count; i++) {
        factors[i] = pass.factors[i];
        factors[i].error = mr_shown(request, factors[i].error);
    }
    pass.factors = factors;
    return pass;
}
