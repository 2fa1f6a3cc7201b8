/* The daemon's main loop: it starts, sleeps in poll() until something is due, and ends. */
#include "serve/daemon.h"
#include "serve/systemd.h"
#include "serve/watch.h"
#include "web/web.h"

#include <errno.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define SETTLING_SECONDS 0.2 /* A snapshot's files are saved one after another. */

enum { SIGNALS, WATCH, READER, WRITE_BACK, HISTORY, WEB, FORECAST, TRIAL, WAITED_COUNT };

typedef struct {
    mr_daemon daemon;
    struct pollfd waited[WAITED_COUNT];
    double poll_due; /* When to see whether the source has changed, apart from each pass. */
    double expiry_due;
    bool stopping;
} loop;

static void block_signal(int signal, sigset_t *blocked)
{
    sigaddset(blocked, signal);
    pthread_sigmask(SIG_BLOCK, blocked, NULL);
}

/* glibc would raise its threshold for mapped blocks whenever it frees one, and then keep the
 * columns of a poll in its heap for good. That costs a third more memory. */
static void return_large_blocks_when_freed(void)
{
    mallopt(M_MMAP_THRESHOLD, 512 << 10);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

static int start_history(loop *l, mr_error *err)
{
    mr_daemon *daemon = &l->daemon;
    if (!daemon->options->history_path)
        return 0;
    if (!(daemon->history = mr_history_writer_open(daemon->options->history_path, err)))
        return -1;
    l->waited[HISTORY].fd = daemon->history->task.done_fd;
    daemon->web->info.job_history = &daemon->history->source;
    mr_daemon_publish(daemon);
    return 0;
}

static int start(loop *l, mr_error *err)
{
    mr_daemon *daemon = &l->daemon;
    const mr_serve_options *options = daemon->options;
    sigset_t signals;
    sigemptyset(&signals);
    block_signal(SIGHUP, &signals);
    signal(SIGPIPE, SIG_IGN);
    return_large_blocks_when_freed();
    l->waited[WATCH].fd = options->feed_path ? -1 : mr_watch_open(options->source_path);
    if (mr_daemon_load(daemon, err) < 0 || mr_forecaster_open(&daemon->forecaster, err) < 0)
        return -1;
    mr_daemon_pass(daemon);

    /* Until here there is nothing to end cleanly, and loading may take long. */
    block_signal(SIGTERM, &signals);
    block_signal(SIGINT, &signals);
    if ((l->waited[SIGNALS].fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return mr_fail(err, MR_EIO, "cannot wait for signals: %s", strerror(errno));
    mr_web_options web = mr_daemon_web_options(daemon, daemon->config);
    mr_web_status status = mr_daemon_status(daemon);
    /* The address comes first, so that a second daemon does not empty the first one's trace. */
    if (!(daemon->web =
              mr_web_start_with(daemon->engine, &web, &status, daemon->feed ? mr_feed_routes : NULL,
                                daemon->feed, err)) ||
        !(daemon->trace = mr_trace_open(options->trace_path, options->activity_path, err)) ||
        start_history(l, err) < 0)
        return -1;
    l->waited[READER].fd = daemon->reader.task.done_fd;
    l->waited[WEB].fd = mr_web_fd(daemon->web);
    l->waited[FORECAST].fd = daemon->forecaster.task.done_fd;
    l->waited[TRIAL].fd = daemon->forecaster.trials.task.done_fd;
    daemon->web->forecasts = &daemon->forecaster.offered;
    daemon->forecaster.metrics = &daemon->web->metrics;
    daemon->started_at = mr_monotonic_seconds();
    mr_daemon_trace(daemon);
    mr_daemon_log_policies(daemon);
    options->print(options->print_data, mr_web_url(daemon->web));
    options->print(options->print_data, "\n");
    if (daemon->write_back) {
        l->waited[WRITE_BACK].fd = daemon->write_back->task.done_fd;
        mr_write_back_begin(daemon->write_back, daemon->engine);
        mr_daemon_publish(daemon);
    }
    mr_notify_systemd("READY=1");
    return 0;
}

/* Returns whether a poll has begun. `retry` reads a failed source even if it has not changed: the
 * cause may have been the configuration, or a file server. */
static bool poll_source(loop *l, bool retry)
{
    mr_source_reader *reader = &l->daemon.reader;
    bool has_failed = l->daemon.source_error.code != MR_OK;
    if (reader->task.busy || !((retry && has_failed) || mr_source_reader_is_behind(reader)))
        return false;
    if (l->daemon.write_back) {
        mr_write_back_end(l->daemon.write_back);
        l->poll_due = INFINITY; /* This poll serves for any that was asked for earlier. */
    }
    /* The path may lead to another directory by now. */
    if (l->waited[WATCH].fd >= 0)
        close(l->waited[WATCH].fd);
    l->waited[WATCH].fd = mr_watch_open(reader->options->source_path);
    mr_daemon_begin_poll(&l->daemon);
    return true;
}

static void on_signals(loop *l)
{
    struct signalfd_siginfo received;
    bool reload = false;
    while (read(l->waited[SIGNALS].fd, &received, sizeof received) > 0)
        *(received.ssi_signo == SIGHUP ? &reload : &l->stopping) = true;
    if (!reload || l->stopping)
        return;
    mr_notify_systemd("RELOADING=1");
    mr_daemon_reload(&l->daemon);
    mr_daemon_publish(&l->daemon);
    mr_notify_systemd("READY=1");
    if (!poll_source(l, true))
        l->poll_due = 0; /* A poll under way may be older than the signal. */
}

static void on_poll_result(loop *l)
{
    mr_daemon_apply_poll(&l->daemon);
    mr_daemon_pass(&l->daemon);
    if (l->daemon.write_back && l->daemon.source_error.code == MR_OK)
        mr_write_back_begin(l->daemon.write_back, l->daemon.engine);
    mr_daemon_publish(&l->daemon);
}

static void on_batch_sent(loop *l)
{
    mr_write_back *back = l->daemon.write_back;
    l->poll_due = fmin(l->poll_due, mr_monotonic_seconds() + mr_write_back_end(back));
    mr_daemon_publish(&l->daemon);
}

static void on_recorded(loop *l)
{
    mr_history_writer *history = l->daemon.history;
    if (mr_history_writer_end(history)) {
        mr_daemon_log(&l->daemon, "%s",
                      history->warning.code == MR_OK ? "history is being saved again"
                                                     : history->warning.text);
        mr_daemon_publish(&l->daemon);
    } else if (history->is_behind) {
        mr_daemon_record(&l->daemon);
    }
}

static void on_forecast(loop *l)
{
    const char *failure = mr_forecaster_collect(&l->daemon.forecaster);
    if (failure)
        mr_daemon_log(&l->daemon, "there is no forecast: %s", failure);
    mr_daemon_publish(&l->daemon);
}

static void on_trial(loop *l)
{
    mr_forecaster_collect_trial(&l->daemon.forecaster);
    mr_deferred_unpark(&l->daemon.web->deferred);
}

static void begin_forecast_if_wanted(mr_daemon *daemon)
{
    mr_forecaster_begin(&daemon->forecaster, daemon->source, daemon->config, daemon->engine,
                        daemon->options);
}

/* A poll ends with a pass of its own, so the periodic pass waits for one that has just begun. */
static void on_time(loop *l)
{
    mr_daemon *daemon = &l->daemon;
    double now = mr_monotonic_seconds();
    if (now >= l->poll_due && !daemon->reader.task.busy) {
        l->poll_due = INFINITY;
        poll_source(l, false);
    }
    if (now >= daemon->publication_due && now < daemon->pass_due)
        mr_daemon_publish(daemon);
    if (now < daemon->pass_due)
        return;
    bool is_writing = daemon->write_back && mr_write_back_needs_time(daemon->write_back);
    if (!is_writing && poll_source(l, true)) {
        daemon->pass_due = now + mr_daemon_period(daemon) / 2;
        return;
    }
    mr_daemon_pass(daemon);
    mr_daemon_publish(daemon);
}

static int milliseconds_to_wait(const loop *l)
{
    double due = l->daemon.reader.task.busy ? INFINITY : l->poll_due;
    due = MR_MIN(due, MR_MIN(l->daemon.publication_due, l->expiry_due));
    double seconds = MR_MIN(due, l->daemon.pass_due) - mr_monotonic_seconds();
    return (int)ceil(1000 * MR_MIN(MR_MAX(seconds, 0), 86400));
}

static int run(loop *l, mr_error *err)
{
    begin_forecast_if_wanted(&l->daemon);
    while (!l->stopping) {
        l->expiry_due = mr_daemon_expire_leases(&l->daemon);
        if (poll(l->waited, WAITED_COUNT, milliseconds_to_wait(l)) < 0) {
            if (errno == EINTR)
                continue;
            return mr_fail(err, MR_EIO, "cannot wait: %s", strerror(errno));
        }
        if (l->waited[WRITE_BACK].revents)
            on_batch_sent(l);
        if (l->waited[HISTORY].revents)
            on_recorded(l);
        if (l->waited[FORECAST].revents)
            on_forecast(l);
        if (l->waited[TRIAL].revents)
            on_trial(l);
        if (l->waited[SIGNALS].revents)
            on_signals(l);
        if (l->waited[WATCH].revents) {
            mr_watch_drain(l->waited[WATCH].fd);
            l->poll_due = MR_MIN(l->poll_due, mr_monotonic_seconds() + SETTLING_SECONDS);
        }
        if (l->waited[READER].revents)
            on_poll_result(l);
        on_time(l);
        begin_forecast_if_wanted(&l->daemon);
        if (l->waited[WEB].revents)
            mr_web_answer(l->daemon.web);
    }
    mr_notify_systemd("STOPPING=1");
    return 0;
}

static int end(loop *l, mr_error *err)
{
    mr_daemon *daemon = &l->daemon;
    mr_source_reader_close(&daemon->reader); /* A poll uses the snapshots and write-back. */
    mr_history_writer_finish(daemon->history);
    mr_web_stop(daemon->web);
    mr_history_writer_close(daemon->history);
    mr_daemon_trace(daemon);
    int result = mr_trace_close(daemon->trace, err);
    mr_daemon_close_feed(daemon);
    mr_write_back_close(daemon->write_back);
    mr_forecaster_close(&daemon->forecaster);
    mr_engine_free(daemon->engine);
    mr_source_close(daemon->source);
    mr_config_free(daemon->config);
    mr_pinned_files_free(daemon->files);
    for (size_t i = SIGNALS; i <= WATCH; i++) {
        if (l->waited[i].fd >= 0)
            close(l->waited[i].fd);
    }
    return result;
}

int mr_serve(const mr_serve_options *options, mr_error *err)
{
    loop l = {.daemon = {.options = options, .publication_due = INFINITY}, .poll_due = INFINITY};
    for (size_t i = 0; i < WAITED_COUNT; i++)
        l.waited[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    if (start(&l, err) < 0 || run(&l, err) < 0) {
        end(&l, NULL);
        return -1;
    }
    return end(&l, err);
}
