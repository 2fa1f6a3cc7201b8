/* GET /metrics: the counters in Prometheus's text format. */
#include "formats/values/units.h"
#include "util/os/clock.h"
#include "web/http/router.h"

enum { PARTITIONS_MAX = 1000 };

static void describe(mr_buffer *out, const char *name, const char *help)
{
    bool is_counter = strstr(name, "_total") != NULL;
    mr_put_format(out, "# HELP moonrank_%s %s\n# TYPE moonrank_%s %s\n", name, help, name,
                  is_counter ? "counter" : "gauge");
}

static void put_plain(mr_buffer *out, const char *name, const char *help, double value)
{
    describe(out, name, help);
    mr_put_format(out, "moonrank_%s %s\n", name, mr_format_number(value).text);
}

/* Bytes that are not plain ASCII become %XX, so that two names never give one label. */
static void put_labelled(mr_buffer *out, const char *name, mr_pair label, double value)
{
    mr_put_format(out, "moonrank_%s{%s=\"", name, label.name);
    for (const unsigned char *byte = (const unsigned char *)label.value; *byte; byte++) {
        if (*byte < ' ' || *byte > '~' || strchr("\"\\%", *byte))
            mr_put_format(out, "%%%02X", *byte);
        else
            mr_put_char(out, (char)*byte);
    }
    mr_put_format(out, "\"} %s\n", mr_format_number(value).text);
}

static void put_queue(mr_buffer *out, const mr_web_snapshot *snapshot)
{
    const mr_counters *counters = &snapshot->queue.counters;
    put_plain(out, "nsubmitted", "Jobs submitted and not finished.", (double)counters->nsubmitted);
    put_plain(out, "nready", "Jobs that could start.", (double)counters->nready);
    put_plain(out, "nblocked", "Jobs that wait for a dependency or a begin time.",
              (double)counters->nblocked);
    put_plain(out, "nheld", "Jobs that are held.", (double)counters->nheld);
    put_plain(out, "nrunning", "Jobs that are running.", (double)counters->nrunning);
    put_plain(out, "future_jobs", "Pending jobs whose submit time is still ahead.",
              (double)mr_count_future_jobs(&snapshot->index));
    put_plain(out, "max_priority", "The highest priority of a ready job.", snapshot->max_priority);

    const mr_symbols *names = &snapshot->queue.jobs.texts[MR_TEXT_PARTITION].table;
    describe(out, "partition_nready", "Ready jobs in a partition.");
    for (uint32_t symbol = 1; symbol <= MR_MIN(names->count, PARTITIONS_MAX); symbol++)
        put_labelled(out, "partition_nready",
                     (mr_pair){"partition", mr_symbols_text(names, symbol)},
                     mr_partition_rows_of(&snapshot->index, symbol)->ready);
}

static void put_server(mr_buffer *out, const mr_web_snapshot *snapshot)
{
    const mr_web_status *status = &snapshot->info.status;
    put_plain(out, "passes_total", "Passes made.", (double)snapshot->queue.counters.passes);
    put_plain(out, "pass_wall_seconds", "Wall time of the last pass.", status->wall_seconds);
    put_plain(out, "pass_cpu_seconds", "CPU time of the last pass.", status->cpu_seconds);
    put_plain(out, "pass_age_seconds", "Time since the last pass.",
              mr_monotonic_seconds() - snapshot->info.pass_at);
    put_plain(out, "generation", "Configurations loaded.", (double)status->generation);
    put_plain(out, "failed_reloads_total", "Reloads rejected.", (double)status->failed_reloads);
    put_plain(out, "last_reload_ok", "0 if the last reload was rejected.", !status->reload_error);
    put_plain(out, "source_ok", "0 if the jobs are out of date.", !status->source_error);
    put_plain(out, "warning", "1 while there is a warning, as when write-back fails.",
              status->warning != NULL);
}

static void put_write_back(mr_buffer *out, const mr_web_write_back *back)
{
    put_plain(out, "write_back_written_total", "Updates that Slurm accepted.",
              (double)back->written);
    put_plain(out, "write_back_refused_total",
              "Updates that Slurm rejected, put off or did not answer.", (double)back->refused);
    put_plain(out, "write_back_behind", "Jobs that wait for an update.", (double)back->behind);
    put_plain(out, "write_back_skipped", "Jobs that scontrol cannot modify.",
              (double)back->skipped);
    put_plain(out, "write_back_rate", "The most updates a second.", back->rate);
    put_plain(out, "write_back_rate_limited", "1 if Slurm's rate limit sets that rate.",
              back->rate_limited);
}

static void put_factors(mr_buffer *out, const mr_pass_report *pass)
{
    static const mr_pair metrics[] = {
        {"site_factor_cpu_seconds", "CPU time of a site factor in the last pass."},
        {"site_factor_failing_jobs", "Pending jobs for which a site factor fails."},
        {"site_factor_native", "1 if a site factor runs as a vector kernel."},
    };
    for (size_t m = 0; m < MR_COUNT(metrics); m++) {
        describe(out, metrics[m].name, metrics[m].value);
        for (size_t i = 0; i < pass->factor_count; i++) {
            const mr_factor_status *factor = &pass->factors[i];
            const double values[] = {factor->cpu_seconds, (double)factor->errors, factor->native};
            put_labelled(out, metrics[m].name, (mr_pair){"factor", factor->name}, values[m]);
        }
    }
}

mr_route_result mr_serve_metrics(mr_request *request, mr_error *err)
{
    (void)err;
    request->type = "text/plain; version=0.0.4; charset=utf-8";
    put_queue(&request->reply, request->snapshot);
    put_server(&request->reply, request->snapshot);
    if (request->snapshot->info.status.write_back)
        put_write_back(&request->reply, request->snapshot->info.status.write_back);
    put_factors(&request->reply, &request->snapshot->pass);
    return MR_REPLIED;
}
