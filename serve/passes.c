/* Runs the daemon's priority passes, and reports them to the log, the trace and the web server. */
#include "formats/values/units.h"
#include "serve/daemon.h"

#include <math.h>
#include <time.h>

mr_time mr_daemon_now(const mr_daemon *daemon)
{
    mr_time now = mr_source_time(daemon->source, time(NULL));
    if (daemon->options->now)
        mr_parse_time_from(daemon->options->now, now, &now, NULL);
    return now;
}

double mr_daemon_period(const mr_daemon *daemon)
{
    return (double)mr_rules_settings(mr_engine_rules(daemon->engine))->calc_period;
}

/* Only changes are logged: the page has the rest. */
static void log_failures(mr_daemon *daemon)
{
    const mr_factor_status *factor;
    for (size_t i = 0; (factor = mr_get_factor_status(daemon->engine, i)); i++) {
        bool was_failing = daemon->failing_factors >> i & 1;
        if (was_failing == (factor->errors > 0))
            continue;
        daemon->failing_factors ^= UINT64_C(1) << i;
        if (was_failing)
            mr_daemon_log(daemon, "site factor '%s' works for every job again", factor->name);
        else
            mr_daemon_log(daemon, "site factor '%s' fails for %zu job%s: %s", factor->name,
                          factor->errors, factor->errors == 1 ? "" : "s", factor->error);
    }
}

void mr_daemon_end_pass(mr_daemon *daemon, mr_timing began)
{
    daemon->pass = mr_timing_since(began);
    /* Even a pass that outlasts the period leaves as much time for everything else. */
    daemon->pass_due = began.wall + MR_MAX(mr_daemon_period(daemon), 2 * daemon->pass.wall);
    if (daemon->feed)
        mr_daemon_prune_feed(daemon);
    log_failures(daemon);
    mr_daemon_trace(daemon);
}

void mr_daemon_pass(mr_daemon *daemon)
{
    mr_time now = mr_daemon_now(daemon);
    mr_timing began = mr_timing_begin();
    mr_pass(daemon->engine, now);
    mr_daemon_end_pass(daemon, began);
}

void mr_daemon_trace(mr_daemon *daemon)
{
    mr_error err;
    if (!daemon->trace || daemon->trace_failed)
        return;
    mr_trace_add(daemon->trace, mr_monotonic_seconds() - daemon->started_at,
                 mr_get_counters(daemon->engine));
    daemon->trace_failed = mr_trace_flush(daemon->trace, &err) < 0;
    if (daemon->trace_failed)
        mr_daemon_log(daemon, "the trace ends here: %s", err.text);
}

static const char *text_of(const mr_error *err)
{
    return err->code == MR_OK ? NULL : err->text;
}

mr_web_status mr_daemon_status(const mr_daemon *daemon)
{
    mr_web_status status = mr_web_status_defaults();
    status.generation = daemon->generation;
    status.failed_reloads = daemon->failed_reloads;
    status.reload_error = text_of(&daemon->reload_error);
    status.source = mr_source_name(daemon->source);
    status.source_error = text_of(&daemon->source_error);
    status.warning = daemon->write_back ? text_of(&daemon->write_back->warning) : NULL;
    if (daemon->feed)
        status.warning = text_of(&daemon->feed_error);
    if (daemon->history && !status.warning)
        status.warning = text_of(&daemon->history->warning);
    status.write_back = daemon->write_back ? &daemon->write_back->status : NULL;
    status.wall_seconds = daemon->pass.wall;
    status.cpu_seconds = daemon->pass.cpu;
    return status;
}

void mr_daemon_publish(mr_daemon *daemon)
{
    mr_error err;
    mr_web_status status = mr_daemon_status(daemon);
    mr_timing began = mr_timing_begin();
    if (mr_web_publish(daemon->web, &status, &err) < 0)
        mr_daemon_log(daemon, "the page keeps showing an earlier pass: %s", err.text);
    daemon->publishing_cpu = mr_timing_since(began).cpu;
    daemon->published_at = mr_monotonic_seconds();
    daemon->publication_due = INFINITY;
    mr_daemon_record(daemon);
}

void mr_daemon_record(mr_daemon *daemon)
{
    if (daemon->history)
        mr_history_writer_begin(daemon->history, &daemon->web->publisher,
                                daemon->forecaster.offered.latest,
                                mr_config_history(daemon->config)->retention);
}
