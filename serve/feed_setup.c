/* The daemon's side of the job feed. */
#include "serve/daemon.h"
#include "serve/feed/leases.h"
#include "web/web.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#define PUBLISHING_SECONDS 1    /* At least this long between two publications after writes. */
#define PUBLISHING_SHARE   0.05 /* Of all time, at most: each one lists the whole queue. */

static mr_time now_for_feed(void *daemon)
{
    return mr_daemon_now(daemon);
}

/* Logs when writes begin to fail or work again. Returns whether either has happened. */
static bool update_feed_error(mr_daemon *daemon)
{
    const char *failure = mr_store_failure(daemon->feed->queue.store);
    bool was_failing = daemon->feed_error.code != MR_OK;
    if (failure)
        mr_set_error(&daemon->feed_error, MR_EIO, "the feed cannot save changes: %s", failure);
    else
        daemon->feed_error.code = MR_OK;
    if (was_failing == (failure != NULL))
        return false;
    mr_daemon_log(daemon, "%s", failure ? daemon->feed_error.text : "the feed saves changes again");
    return true;
}

static void on_change(void *data)
{
    mr_daemon *daemon = data;
    mr_daemon_trace(daemon);
    double pause = MR_MAX(PUBLISHING_SECONDS, daemon->publishing_cpu / PUBLISHING_SHARE);
    daemon->publication_due = daemon->published_at + pause;
    if (update_feed_error(daemon) || mr_monotonic_seconds() >= daemon->publication_due)
        mr_daemon_publish(daemon);
}

void mr_daemon_configure_feed(mr_daemon *daemon, const mr_token_text *token)
{
    mr_feed *feed = daemon->feed;
    mr_error err;
    mr_token_set(&feed->token, token);
    feed->settings = *mr_config_feed(daemon->config);
    if (mr_queue_save_usage(&feed->queue, mr_daemon_now(daemon), &err) < 0)
        mr_daemon_log(daemon, "usage under this configuration is not saved yet: %s", err.text);
}

int mr_daemon_open_feed(mr_daemon *daemon, mr_error *err)
{
    mr_token_text token;
    if (mr_token_read(daemon->options->token_path, &token, err) < 0)
        return -1;
    mr_feed *feed = daemon->feed = calloc(1, sizeof *feed);
    if (!feed)
        return mr_fail_memory(err);
    *feed = (mr_feed){.queue.engine = daemon->engine,
                      .token.lock = PTHREAD_MUTEX_INITIALIZER,
                      .host = daemon,
                      .now = now_for_feed,
                      .changed = on_change};
    signal(SIGXFSZ, SIG_IGN); /* A limit on the file's size is then a full disk like any other. */
    if (!(feed->queue.store = mr_store_open(daemon->options->feed_path, err)) ||
        mr_queue_restore(&feed->queue, mr_daemon_now(daemon), err) < 0)
        return -1;
    if (mr_store_is_new(feed->queue.store))
        mr_daemon_log(daemon, "created the database %s, which was missing or empty: it has no jobs",
                      daemon->options->feed_path);
    else if (mr_has_need(mr_rules_needs(mr_engine_rules(daemon->engine)), MR_NEED_BYPASSED))
        mr_daemon_log(daemon, "job.bypassed is not stored, so it starts from 0 for every job");
    mr_daemon_configure_feed(daemon, &token);
    return 0;
}

void mr_daemon_prune_feed(mr_daemon *daemon)
{
    const mr_feed *feed = daemon->feed;
    mr_time now = mr_daemon_now(daemon);
    double deadline = mr_monotonic_seconds() + 0.1;
    while (feed->settings.remember < now &&
           mr_store_forget(feed->queue.store, now - feed->settings.remember, NULL) > 0 &&
           mr_monotonic_seconds() < deadline)
        continue;
    mr_store_check_files(feed->queue.store, NULL);
    update_feed_error(daemon);
}

/* Each job takes a write, so after a time slice the loop answers requests again. */
double mr_daemon_expire_leases(mr_daemon *daemon)
{
    const double slice_seconds = 0.025, retry_seconds = 1;
    const mr_feed *feed = daemon->feed;
    if (!feed || mr_store_next_due(feed->queue.store) == MR_NEVER)
        return INFINITY;
    mr_time now = mr_daemon_now(daemon);
    double began = mr_monotonic_seconds();
    int result = mr_store_next_due(feed->queue.store) < now;
    while (result > 0 && mr_monotonic_seconds() - began < slice_seconds &&
           (result = mr_queue_expire_one(&feed->queue, now, NULL)) != 0) {
        if (result > 0)
            mr_deferred_unpark(&daemon->web->deferred);
        on_change(daemon);
    }
    if (result < 0)
        return began + retry_seconds;
    return began + (double)mr_store_next_due(feed->queue.store) + 1 - (double)now;
}

void mr_daemon_close_feed(mr_daemon *daemon)
{
    mr_feed *feed = daemon->feed;
    if (!feed)
        return;
    mr_store_close(feed->queue.store);
    free(feed);
}
