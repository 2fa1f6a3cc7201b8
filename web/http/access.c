#include "web/http/access.h"

#include "engine/jobs/fields.h"
#include "explain/pending_reason.h"
#include "formats/io/text.h"
#include "formats/values/address.h"
#include "util/comma_list.h"
#include "web/web.h"

#include <microhttpd.h>
#include <netinet/in.h>

/* Whether `matches` holds for some name of a list with commas. */
static bool any_listed(const char *list, bool (*matches)(const char *name, const void *wanted),
                       const void *wanted)
{
    MR_FOR_EACH_WORD (item, list) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)item.length, item.start);
        if (matches(name, wanted))
            return true;
    }
    return false;
}

static bool is_host(const char *name, const void *wanted)
{
    mr_address listed;
    return mr_parse_host(name, &listed, NULL) == 0 && mr_same_word(listed.host, wanted);
}

static bool is_ip(const char *name, const void *wanted)
{
    unsigned char listed[16];
    return mr_parse_ip(name, listed, NULL) == 0 && memcmp(listed, wanted, sizeof listed) == 0;
}

/* Guards against DNS rebinding. That attack needs a host name, so IP addresses are accepted. */
static int check_host(mr_request *request, const mr_web_options *options, mr_error *err)
{
    mr_address asked;
    unsigned char ip[16];
    if (mr_parse_host(mr_or_empty(mr_request_header(request, "Host")), &asked, err) < 0)
        return mr_fail_at(err, "the Host header");
    if (mr_parse_ip(asked.host, ip, NULL) == 0 || mr_same_word(asked.host, "localhost") ||
        mr_same_word(asked.host, request->web->host) ||
        any_listed(options->hosts, is_host, asked.host))
        return 0;
    return mr_reject_with(request, MHD_HTTP_FORBIDDEN, err,
                          "'%s' is not a name of this server: add it to web.hosts",
                          mr_excerpt(asked.host).text);
}

static bool is_from_proxy(const mr_request *request, const mr_web_options *options)
{
    const struct sockaddr *peer =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    unsigned char ip[16] = {[10] = 0xff, [11] = 0xff};
    if (peer->sa_family == AF_INET)
        memcpy(ip + 12, &((const struct sockaddr_in *)peer)->sin_addr, 4);
    else
        memcpy(ip, &((const struct sockaddr_in6 *)peer)->sin6_addr, 16);
    return any_listed(options->trusted_proxies, is_ip, ip);
}

int mr_admit(mr_request *request, const mr_web_options *options, mr_error *err)
{
    if (options->user_header && is_from_proxy(request, options))
        request->viewer = mr_request_header(request, options->user_header);
    return check_host(request, options, err);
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
