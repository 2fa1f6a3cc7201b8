/* GET /metrics: the metrics of docs/reference/monitoring.md, in Prometheus's text format. */
#include "util/os/clock.h"
#include "web/http/router.h"
#include "web/metrics/text_format.h"
#include "web/web.h"

#include <stdlib.h>

static void put_queue(mr_buffer *out, const mr_web_snapshot *snapshot)
{
    const mr_counters *counters = &snapshot->queue.counters;
    mr_put_metric(out, "nsubmitted", "Jobs submitted and not finished.",
                  (double)counters->nsubmitted);
    mr_put_metric(out, "nready", "Jobs that could start.", (double)counters->nready);
    mr_put_metric(out, "nblocked", "Jobs that wait for a dependency or a begin time.",
                  (double)counters->nblocked);
    mr_put_metric(out, "nheld", "Jobs that are held.", (double)counters->nheld);
    mr_put_metric(out, "nrunning", "Jobs that are running.", (double)counters->nrunning);
    mr_put_metric(out, "future_jobs", "Pending jobs whose submit time is still ahead.",
                  (double)mr_count_future_jobs(&snapshot->index));
    mr_put_metric(out, "max_priority", "The highest priority of a ready job.",
                  snapshot->max_priority);
}

static void put_server(mr_buffer *out, const mr_web_snapshot *snapshot)
{
    const mr_web_status *status = &snapshot->info.status;
    mr_put_metric(out, "passes_total", "Passes made.", (double)snapshot->queue.counters.passes);
    mr_put_metric(out, "pass_wall_seconds", "Wall time of the last pass.", status->wall_seconds);
    mr_put_metric(out, "pass_cpu_seconds", "CPU time of the last pass.", status->cpu_seconds);
    mr_put_metric(out, "pass_age_seconds", "Time since the last pass.",
                  mr_monotonic_seconds() - snapshot->info.pass_at);
    mr_put_metric(out, "calc_period_seconds", "Time that should lie between two passes.",
                  (double)snapshot->queue.settings.calc_period);
    mr_put_metric(out, "generation", "Configurations loaded.", (double)status->generation);
    mr_put_metric(out, "failed_reloads_total", "Reloads rejected.", (double)status->failed_reloads);
    mr_put_metric(out, "last_reload_ok", "0 if the last reload was rejected.",
                  !status->reload_error);
    mr_put_metric(out, "source_ok", "0 if the jobs are out of date.", !status->source_error);
    mr_put_metric(out, "warning", "1 while there is a warning, as when write-back fails.",
                  status->warning != NULL);
}

static void put_write_back(mr_buffer *out, const mr_web_write_back *back)
{
    mr_put_metric(out, "write_back_written_total", "Updates that Slurm accepted.",
                  (double)back->written);
    mr_put_metric(out, "write_back_refused_total",
                  "Updates that Slurm rejected, put off or did not answer.", (double)back->refused);
    mr_put_metric(out, "write_back_behind", "Jobs that wait for an update.", (double)back->behind);
    mr_put_metric(out, "write_back_skipped", "Jobs that scontrol cannot modify.",
                  (double)back->skipped);
    mr_put_metric(out, "write_back_rate", "The most updates a second.", back->rate);
    mr_put_metric(out, "write_back_rate_limited", "1 if Slurm's rate limit sets that rate.",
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
        mr_describe_metric(out, metrics[m].name, metrics[m].value);
        for (size_t i = 0; i < pass->factor_count; i++) {
            const mr_factor_status *factor = &pass->factors[i];
            const double values[] = {factor->cpu_seconds, (double)factor->errors, factor->native};
            mr_put_sample(out, metrics[m].name, &(mr_pair){"factor", factor->name}, 1, values[m]);
        }
    }
}

static void put_accuracy(mr_buffer *out, const mr_forecast_accuracy *accuracy)
{
    mr_put_metric(out, "forecast_checked_jobs", "Recent starts that had a forecast.",
                  (double)accuracy->jobs);
    mr_put_metric(out, "forecast_in_range_ratio",
                  "The part of those starts that fell within the job's first forecast.",
                  accuracy->in_range);
    mr_put_metric(out, "forecast_error_seconds", "How far that forecast was off, as a mean.",
                  accuracy->mean_error);
    const char *name = "forecast_compared_error_seconds";
    mr_describe_metric(out, name,
                       "The mean error for the jobs that Slurm also had an estimate for.");
    mr_put_sample(out, name, &(mr_pair){"by", "moonrank"}, 1, accuracy->own_mean_error);
    mr_put_sample(out, name, &(mr_pair){"by", "slurm"}, 1, accuracy->slurm_mean_error);
}

/* A history that cannot be read must not take the other metrics with it. */
static void put_history(mr_buffer *out, const mr_history_source *source)
{
    mr_error err;
    mr_forecast_outcomes *outcomes = malloc(sizeof *outcomes);
    bool is_read = outcomes && source->read_outcomes(source->path, outcomes, &err) == 0;
    mr_put_metric(out, "history_ok", "0 if the history file cannot be read.", is_read);
    if (is_read) {
        mr_forecast_accuracy accuracy = mr_measure_forecasts(outcomes);
        put_accuracy(out, &accuracy);
    }
    free(outcomes);
}

mr_route_result mr_serve_metrics(mr_request *request, mr_error *err)
{
    mr_metrics_cache *cache = &request->web->metrics;
    request->type = "text/plain; version=0.0.4; charset=utf-8";
    put_queue(&request->reply, request->snapshot);
    if (mr_put_cached_queue_metrics(&request->reply, cache, request->snapshot, err) < 0)
        return MR_REJECTED;
    put_server(&request->reply, request->snapshot);
    if (request->snapshot->info.status.write_back)
        put_write_back(&request->reply, request->snapshot->info.status.write_back);
    put_factors(&request->reply, &request->snapshot->pass);
    mr_put_cached_forecast_metrics(&request->reply, cache);
    if (request->snapshot->info.job_history)
        put_history(&request->reply, request->snapshot->info.job_history);
    return MR_REPLIED;
}
