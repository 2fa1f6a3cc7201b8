#include "web/http/viewer.h"

#include "formats/io/text.h"
#include "util/comma_list.h"
#include "web/web.h"

#include <microhttpd.h>
#include <netinet/in.h>

static bool lists_ip(const char *list, const unsigned char wanted[16])
{
    MR_FOR_EACH_WORD (item, list) {
        unsigned char ip[16];
        if (mr_parse_ip(mr_item_string(item).text, ip, NULL) == 0 &&
            memcmp(ip, wanted, sizeof ip) == 0)
            return true;
    }
    return false;
}

/* The permissions of a Unix socket have already kept out all but the proxy. */
static bool is_from_proxy(const mr_request *request, const mr_web_options *options)
{
    if (mr_is_on_unix_socket(request->web))
        return true;
    const struct sockaddr *peer =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr;
    unsigned char ip[16] = {[10] = 0xff, [11] = 0xff};
    if (peer->sa_family == AF_INET)
        memcpy(ip + 12, &((const struct sockaddr_in *)peer)->sin_addr, 4);
    else
        memcpy(ip, &((const struct sockaddr_in6 *)peer)->sin6_addr, 16);
    return lists_ip(options->trusted_proxies, ip);
}

typedef struct {
    const char *name;
    size_t count;
} header_count;

static enum MHD_Result count_header(void *data, enum MHD_ValueKind kind, const char *name,
                                    const char *value)
{
    (void)kind, (void)value;
    header_count *wanted = data;
    wanted->count += mr_same_word(name, wanted->name);
    return MHD_YES;
}

/* A login of another domain stays whole, so that it matches no local user. */
static const char *without_domain(mr_request *request, const char *login, const char *domains)
{
    const char *at = strchr(login, '@');
    size_t length = at ? (size_t)(at - login) : 0;
    if (!length || length >= sizeof request->local_name || !at[1] ||
        !mr_list_has_any_case(domains, at + 1, strlen(at + 1)))
        return login;
    snprintf(request->local_name, sizeof request->local_name, "%.*s", (int)length, login);
    return request->local_name;
}

static bool is_staff(const char *user, const mr_web_options *options)
{
    if (mr_position_in_list(options->staff_users, user) != SIZE_MAX)
        return true;
    MR_FOR_EACH_ITEM (name, options->staff_groups) {
        gid_t group;
        if (mr_find_unix_group(mr_item_string(name).text, &group, NULL) == 0 &&
            mr_is_in_unix_group(user, group))
            return true;
    }
    return false;
}

int mr_identify_viewer(mr_request *request, const mr_web_options *options, mr_error *err)
{
    if (!options->user_header || !is_from_proxy(request, options))
        return 0;
    header_count header = {options->user_header, 0};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, count_header, &header);
    if (header.count > 1)
        return mr_fail(err, MR_EINVAL,
                       "%s is given twice: the proxy must replace that header, not add to it",
                       header.name);
    const char *login = mr_request_header(request, header.name);
    if (!login)
        return 0;
    request->viewer = without_domain(request, login, options->user_domains);
    request->is_staff = options->anonymize && is_staff(request->viewer, options);
    return 0;
}

int mr_check_staff_groups(const char *groups, mr_error *err)
{
    MR_FOR_EACH_ITEM (name, groups) {
        if (mr_find_unix_group(mr_item_string(name).text, &(gid_t){0}, err) < 0)
            return mr_fail_at(err, "web.staff_groups");
    }
    return 0;
}
