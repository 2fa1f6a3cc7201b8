/* The functions of <moonrank/web.h>: start the server, publish to it, and stop it. */
#include "web/web.h"

#include "formats/values/address.h"
#include "util/os/clock.h"
#include "web/http/viewer.h"

#include <stdlib.h>
#include <time.h>

static void set_url(mr_web *web)
{
    if (mr_is_on_unix_socket(web)) {
        snprintf(web->url, sizeof web->url, MR_UNIX_SCHEME "%s", web->socket_file.path);
        return;
    }
    bool is_ipv6 = strchr(web->host, ':') != NULL;
    snprintf(web->url, sizeof web->url, "http://%s%s%s:%u%s/", is_ipv6 ? "[" : "", web->host,
             is_ipv6 ? "]" : "", web->port, mr_or_empty(web->info.options.prefix));
}

static int share_socket(const mr_web *web, const mr_web_options *options, mr_error *err)
{
    if (!mr_is_on_unix_socket(web) ||
        mr_same_text(web->info.options.socket_group, options->socket_group))
        return 0;
    return mr_socket_file_share(&web->socket_file, options->socket_group, err);
}

/* Groups are looked up only when their names change, since a host may configure at every pass. */
static int apply_groups(const mr_web *web, const mr_web_options *options, mr_error *err)
{
    if (!mr_same_text(web->info.options.staff_groups, options->staff_groups) &&
        mr_check_staff_groups(options->staff_groups, err) < 0)
        return -1;
    return share_socket(web, options, err);
}

static int configure(mr_web *web, const mr_web_options *given, bool applies_groups, mr_error *err)
{
    mr_web_options options = mr_web_options_defaults();
    mr_symbols texts = {0};
    if (given && mr_adopt(&options, given, "mr_web_options", err) < 0)
        return -1;
    char prefix[MR_PREFIX_MAX];
    if (mr_parse_prefix(mr_or_empty(options.prefix), prefix, err) < 0)
        return mr_fail_at(err, "prefix");
    options.prefix = prefix;
    if (mr_keep_web_options(&options, &texts, err) < 0 ||
        (applies_groups && apply_groups(web, &options, err) < 0)) {
        mr_symbols_clear(&texts);
        return -1;
    }
    mr_symbols_clear(&web->option_texts);
    web->option_texts = texts;
    web->info.options = options;
    set_url(web);
    return 0;
}

int mr_web_configure(mr_web *web, const mr_web_options *options, mr_error *err)
{
    return configure(web, options, true, err);
}

void mr_web_restore_options(mr_web *web, const mr_web_options *options)
{
    /* If the socket's earlier group has gone, it may have been renamed to the present one. */
    share_socket(web, options, NULL);
    configure(web, options, false, NULL);
}

int mr_web_publish(mr_web *web, const mr_web_status *status, mr_error *err)
{
    mr_web_info *info = &web->info;
    info->status = mr_web_status_defaults();
    if (status && mr_adopt(&info->status, status, "mr_web_status", err) < 0)
        return -1;
    const mr_counters *counters = mr_get_counters(web->engine);
    double now = mr_monotonic_seconds();
    if (counters->passes != web->passes || !info->revision)
        info->pass_at = now;
    web->passes = counters->passes;
    info->revision++;
    mr_counter_history_add(&info->history, now, counters);
    if (mr_publisher_publish(&web->publisher, web->engine, info, err) < 0)
        return -1;
    mr_deferred_unpark(&web->deferred);
    return 0;
}

static int set_up(mr_web *web, const mr_web_options *options, const mr_web_status *status,
                  mr_error *err)
{
    mr_publisher_init(&web->publisher);
    web->clients.lock = web->deferred.lock = web->searches.lock = web->metrics.queue_lock =
        web->metrics.forecast_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    web->clients.timer = web->deferred.timer = &web->timer;
    if (mr_timer_open(&web->timer, err) < 0 || mr_web_configure(web, options, err) < 0 ||
        mr_web_publish(web, status, err) < 0)
        return -1;
    const char *address = web->info.options.listen;
    if (mr_server_start(web, address ? address : MR_DEFAULT_ADDRESS, err) < 0)
        return -1;
    set_url(web);
    return 0;
}

mr_web *mr_web_start_with(mr_engine *engine, const mr_web_options *options,
                          const mr_web_status *status, const mr_route *routes, void *data,
                          mr_error *err)
{
    mr_web *web = calloc(1, sizeof *web);
    if (!web) {
        (void)mr_fail_memory(err);
        return NULL;
    }
    web->engine = engine;
    web->host_routes = routes;
    web->host_data = data;
    struct timespec wall;
    timespec_get(&wall, TIME_UTC);
    web->info.instance = (int64_t)wall.tv_sec * 1000000 + wall.tv_nsec / 1000;
    if (set_up(web, options, status, err) == 0)
        return web;
    mr_web_stop(web);
    return NULL;
}

mr_web *mr_web_start(mr_engine *engine, const mr_web_options *options, const mr_web_status *status,
                     mr_error *err)
{
    return mr_web_start_with(engine, options, status, NULL, NULL, err);
}

void mr_web_stop(mr_web *web)
{
    if (!web)
        return;
    mr_deferred_close(&web->deferred);
    mr_server_stop(web);
    mr_publisher_clear(&web->publisher);
    mr_metrics_cache_clear(&web->metrics);
    mr_timer_close(&web->timer);
    mr_symbols_clear(&web->option_texts);
    free(web);
}

const char *mr_web_url(const mr_web *web)
{
    return web->url;
}

int mr_web_fd(const mr_web *web)
{
    return web->timer.fd;
}

void mr_web_answer(mr_web *web)
{
    mr_timer_reset(&web->timer);
    mr_clients_expire(&web->clients);
    mr_deferred_run(&web->deferred, web->engine);
}

MR_DEFINE_INIT(mr_web_options, options)
MR_DEFINE_INIT(mr_web_status, status)
