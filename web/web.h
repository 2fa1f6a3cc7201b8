/* The web server's state, which <moonrank/web.h> keeps opaque. */
#pragma once

#include "web/forecasts.h"
#include "web/http/clients.h"
#include "web/http/deferred.h"
#include "web/http/unix_socket.h"
#include "web/metrics/cache.h"
#include "web/snapshot/publisher.h"

#include <stdatomic.h>

/* A token bucket that limits the rows that searches may scan each second. */
typedef struct {
    pthread_mutex_t lock;
    double rows;
    double as_of;
} mr_token_bucket;

struct mr_web {
    /* These are shared between threads. */
    mr_publisher publisher;
    mr_timer timer;
    mr_clients clients;
    mr_deferred deferred;
    mr_token_bucket searches;
    mr_metrics_cache metrics;
    atomic_size_t unsent_bytes;  /* Of the replies that are being sent. */
    const mr_route *host_routes; /* The feed's routes, ending with a zeroed one. May be NULL. */
    void *host_data;
    char host[256]; /* What it listens on, as it was given. */
    mr_socket_file socket_file;

    /* These belong to the engine's thread. */
    mr_engine *engine;
    struct MHD_Daemon *daemon;
    const mr_web_forecasts *forecasts; /* May be NULL. */
    unsigned port;
    mr_web_info info;
    mr_symbols option_texts;
    uint64_t passes;
    char url[600];
};

static inline bool mr_is_on_unix_socket(const mr_web *web)
{
    return *web->socket_file.path != '\0';
}

/* Like mr_web_start, with extra routes that are passed `data`. It borrows both. */
mr_web *mr_web_start_with(mr_engine *engine, const mr_web_options *options,
                          const mr_web_status *status, const mr_route *routes, void *data,
                          mr_error *err);

/* Undoes mr_web_configure, even if a group of the earlier `options` no longer exists. */
void mr_web_restore_options(mr_web *web, const mr_web_options *options);

/* Binds the address in `text`, sets `host` and `port` or `socket_file`, and starts the threads. */
int mr_server_start(mr_web *web, const char *text, mr_error *err);
void mr_server_stop(mr_web *web);
