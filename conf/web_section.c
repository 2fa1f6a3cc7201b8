/* Reads the `web` section of a configuration into mr_web_options. */
#include "conf/config_internal.h"
#include "conf/values.h"
#include "formats/io/text.h"
#include "formats/values/address.h"
#include "util/buffer.h"
#include "util/os/unix_users.h"

int mr_conf_address(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    return mr_parse_address(value->text, &(mr_address){0}, err) < 0 ? -1
                                                                    : mr_conf_text(key, value, err);
}

int mr_conf_prefix(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    char prefix[MR_PREFIX_MAX];
    return mr_parse_prefix(value->text, prefix, err) < 0 ? -1 : mr_conf_text(key, value, err);
}

static int check_host(const char *text, mr_error *err)
{
    return mr_parse_host(text, &(mr_address){0}, err);
}

static int check_ip(const char *text, mr_error *err)
{
    return mr_parse_ip(text, (unsigned char[16]){0}, err);
}

static int check_domain(const char *text, mr_error *err)
{
    mr_address address;
    if (mr_parse_host(text, &address, NULL) == 0 && strcmp(address.host, text) == 0)
        return 0;
    return mr_fail(err, MR_EINVAL, "'%s' is not a domain: expected one such as uni.example",
                   mr_excerpt(text).text);
}

static int check_unix_name(const char *text, mr_error *err)
{
    if (*text && !strchr(text, ',') && strlen(text) < MR_USER_NAME_MAX)
        return 0;
    return mr_fail(err, MR_EINVAL, "'%s' is not one name: expected a list, as in [a, b]",
                   mr_excerpt(text).text);
}

/* One name stands for a list of one. */
static const mr_node *items_of(const mr_node *list, size_t *count)
{
    *count = list->kind == MR_NODE_SEQUENCE ? list->count : 1;
    return list->kind == MR_NODE_SEQUENCE ? list->items : list;
}

static int check_list(mr_conf_value *value, int (*check)(const char *, mr_error *), mr_error *err)
{
    size_t count;
    const mr_node *list = value->node, *items = items_of(list, &count);
    for (size_t i = 0; i < count; i++) {
        value->node = &items[i];
        if (items[i].kind != MR_NODE_SCALAR || mr_node_is_null(&items[i]))
            return mr_fail(err, MR_EINVAL, "expected a list of names, as in [a, b]");
        if (check(items[i].text, err) < 0)
            return -1;
    }
    value->node = list;
    return 0;
}

int mr_conf_hosts(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    return check_list(value, check_host, err);
}

int mr_conf_ips(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    return check_list(value, check_ip, err);
}

int mr_conf_domains(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    return check_list(value, check_domain, err);
}

int mr_conf_unix_names(const mr_key *key, mr_conf_value *value, mr_error *err)
{
    (void)key;
    return check_list(value, check_unix_name, err);
}

static int join(mr_config *config, const mr_conf_value *value, const char **text, mr_error *err)
{
    size_t count = 0;
    const mr_node *items = value ? items_of(value->node, &count) : NULL;
    mr_buffer joined = {0};
    for (size_t i = 0; i < count; i++)
        mr_put_format(&joined, "%s%s", i ? "," : "", items[i].text);
    *text = mr_buffer_text(&joined);
    bool failed =
        mr_buffer_flush(&joined, err) < 0 || mr_symbols_keep(&config->texts, text, err) == MR_NONE;
    mr_buffer_clear(&joined);
    return failed ? -1 : 0;
}

/* Rejects a key that would be unsafe, or would do nothing, without another. */
static int check_companions(mr_config *config, mr_record web, mr_error *err)
{
    const mr_web_options *options = &config->web.options;
    mr_address address = {0};
    mr_parse_address(mr_or_empty(options->listen), &address, NULL);
    const char *header = "web.user_header, in which a proxy names the viewer";
    const struct {
        const char *key;
        bool is_met;
        const char *needs;
    } rules[] = {
        {"user_header", *options->trusted_proxies || *address.socket_path,
         "web.trusted_proxies, as in [127.0.0.1], or a Unix socket in web.listen: anybody else "
         "could send that header too"},
        {"socket_group", !*address.host, "a Unix socket in web.listen, as in unix:/run/queue.sock"},
        {"user_domains", options->user_header != NULL, header},
        {"staff_users", options->user_header != NULL, header},
        {"staff_groups", options->user_header != NULL, header},
    };
    for (size_t i = 0; i < MR_COUNT(rules); i++) {
        const mr_conf_value *value = mr_record_value(web, rules[i].key);
        if (value && !rules[i].is_met)
            return mr_reject_line(err, &config->document, value->node->line, "web.%s needs %s",
                                  rules[i].key, rules[i].needs);
    }
    return 0;
}

int mr_read_web(mr_config *config, mr_error *err)
{
    mr_record web = mr_record_section(config->records.top, "web");
    mr_web_options *options = &config->web.options;
    *options = mr_web_options_defaults();
    mr_record_store(web, options);
    config->web.says_anonymize = mr_record_value(web, "anonymize") != NULL;
    const struct {
        const char *key;
        const char **joined;
    } lists[] = {
        {"hosts", &options->hosts},
        {"trusted_proxies", &options->trusted_proxies},
        {"user_domains", &options->user_domains},
        {"staff_users", &options->staff_users},
        {"staff_groups", &options->staff_groups},
    };
    for (size_t i = 0; i < MR_COUNT(lists); i++) {
        if (join(config, mr_record_value(web, lists[i].key), lists[i].joined, err) < 0)
            return -1;
    }
    return check_companions(config, web, err);
}
