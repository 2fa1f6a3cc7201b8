/* Writes the report's page, its heading, its table of measures and its account of the method. */
#include "replay/report/page.h"
#include "util/os/atomic_file.h"

#include <math.h>

static const char *const measure_titles[MR_METRIC_COUNT] = {
    "Mean wait", "Median wait", "95% start within", "Longest wait", "Slowdown", "Utilization"};

static void put_failures(mr_report_page *page)
{
    for (size_t i = 0; i < page->count; i++) {
        if (!page->results[i].failure)
            continue;
        mr_put(&page->out, "<p class='banner bad'><b>");
        mr_html_text(&page->out, page->schedules[i].label);
        mr_put(&page->out, "</b>: ");
        mr_html_text(&page->out, page->results[i].failure);
        mr_put(&page->out, "</p>\n");
    }
}

static void put_heading(mr_report_page *page, const char *log_name)
{
    mr_buffer *out = &page->out;
    const mr_job_log *log = page->log;
    mr_put(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
                "<meta http-equiv=Content-Security-Policy "
                "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<title>Replay of ");
    mr_html_text(out, log_name);
    mr_put_format(out, "</title>\n<style>\n%s</style>\n", mr_report_files[0].value);
    mr_put_format(out, "<header>%s<b>moonrank</b><span>Replay of ", mr_report_files[1].value);
    mr_html_text(out, log_name);
    mr_put(out, "</span></header>\n<main>\n");
    if (log->is_generated)
        mr_put(out, "<p class=banner><b>This log is generated.</b> No machine ran these jobs, so "
                    "the figures say nothing about a real site.</p>\n");
    mr_time first = log->jobs[0].submit, last = log->jobs[log->count - 1].submit;
    mr_put_format(out, "<p class=facts><span><b>%s</b> job%s</span><span><b>%s</b> CPUs</span>",
                  mr_html_count(log->count).text, log->count == 1 ? "" : "s",
                  mr_html_count((size_t)log->cpus).text);
    mr_put_format(out, "<span>submitted over <b>%s</b>",
                  mr_format_duration_human(last - first).text);
    if (mr_log_has_dates(log))
        mr_put_format(out, ", from %s to %s", mr_html_date(first).text, mr_html_date(last).text);
    mr_put(out, "</span></p>\n");
}

/* ---- The measures --------------------------------------------------------------------------- */

static void put_measure(mr_report_page *page, size_t schedule, mr_metric measure)
{
    mr_buffer *out = &page->out;
    double value = mr_metric_value(&page->results[schedule].overall, measure);
    double before = mr_metric_value(&page->results[page->baseline].overall, measure);
    mr_put_format(out, "<td class=number data-title='%s'>", measure_titles[measure]);
    if (measure < MR_SLOWDOWN)
        mr_put_format(out, "<b>%s</b>", mr_html_wait(value).text);
    else if (measure == MR_SLOWDOWN)
        mr_put_format(out, "<b>%.1f</b>", value);
    else
        mr_put_format(out, "<b>%.1f%%</b>", 100 * value);
    mr_html_range(out, &page->results[schedule].overall, measure);
    int way = mr_metric_direction(&page->results[page->baseline].overall,
                                  &page->results[schedule].overall, measure);
    if (schedule <= page->baseline || !way || before == 0 || page->results[schedule].failure)
        return;
    mr_put_format(out, "<small class=%s>%s%.0f%%</small>",
                  (way < 0) == (measure != MR_UTILIZATION) ? "better" : "worse",
                  way < 0 ? "&minus;" : "+", 100 * fabs(value / before - 1));
}

static void put_measures(mr_report_page *page)
{
    mr_buffer *out = &page->out;
    mr_html_section(out, "Side by side",
                    "Slowdown is how many times longer a job takes, waiting included, than it "
                    "runs; 1 is no wait at all.");
    mr_put(out, "<table class=measures>\n<thead><tr><th>Order");
    for (mr_metric measure = 0; measure < MR_METRIC_COUNT; measure++)
        mr_put_format(out, "<th class=number>%s", measure_titles[measure]);
    mr_put(out, "<tbody>");
    for (size_t i = 0; i < page->count; i++) {
        mr_put(out, "\n<tr><td>");
        mr_html_label(page, i);
        if (i == page->baseline && page->count > 1)
            mr_put(out, "<small>The basis of the percentages</small>");
        else if (i > page->baseline && !page->results[i].failure)
            mr_html_worse_off_briefly(page, i);
        for (mr_metric measure = 0; measure < MR_METRIC_COUNT; measure++)
            put_measure(page, i, measure);
    }
    mr_put(out, "\n</table>\n</section>\n");
}

/* ---- The method ----------------------------------------------------------------------------- */

static void put_method(mr_report_page *page, const mr_replay_settings *settings)
{
    mr_buffer *out = &page->out;
    mr_put(out, "<section class=pair>\n<div><h2>Method</h2><ul>\n<li>Each job arrives when the log "
                "says, and runs as long as it did, up to its time limit. Only the order of the "
                "queue differs between replays.\n");
    if (settings->every)
        mr_put_format(out, "<li>Priorities are computed anew every %s.\n",
                      mr_format_duration_human(settings->every).text);
    else
        mr_put(out, "<li>Priorities are computed anew whenever a job arrives or ends.\n");
    mr_put(out, settings->backfill == MR_BACKFILL_EASY
                    ? "<li>Jobs start in order while they fit. A later one may go ahead if, by the "
                      "time limits, it does not delay the first that waits (EASY backfilling).\n"
                    : "<li>Jobs start strictly in order, with no backfilling.\n");
    mr_put(out, "<li>Slowdown is the mean of (wait + run time) / run time, at least 1, where a run "
                "counts as at least 10 seconds: the mean bounded slowdown.\n");
    if (page->first_replay)
        mr_put_format(out,
                      "<li>&ldquo;Recorded&rdquo; is no simulation: it is the waits that the "
                      "log gives, for %s of these jobs.\n",
                      mr_html_count(page->results->overall.jobs).text);
    mr_put(out,
           "</ul></div>\n<div><h2>What the model leaves out</h2><ul>\n"
           "<li>The machine is one pool of like CPUs. Nodes, memory, GPUs, licences and the "
           "bounds of partitions hold no job back.\n"
           "<li>There are no dependencies, holds, reservations, outages, preemption, or limits "
           "on users and accounts.\n"
           "<li>Users submit the same jobs at the same times whatever the order. Real ones "
           "adapt to it.\n"
           "<li>So trust the differences between replays more than the waits themselves.\n"
           "</ul></div>\n</section>\n");
}

int mr_write_report(const char *path, const mr_replay_results *all, mr_error *err)
{
    mr_report_page page = {.all = all,
                           .log = all->log,
                           .schedules = all->schedules,
                           .results = all->results,
                           .count = all->count,
                           .first_replay = all->has_recorded};
    page.baseline =
        all->is_on_cluster || page.count > page.first_replay + 1 ? page.first_replay : 0;
    put_heading(&page, all->log_name);
    if (all->is_on_cluster)
        mr_html_fidelity(&page);
    mr_html_finding(&page);
    put_failures(&page);
    mr_html_warnings(&page);
    put_measures(&page);
    if (all->is_on_cluster)
        mr_html_resource_use(&page);
    mr_html_distribution(&page);
    mr_html_bands(&page);
    int result = mr_html_winners(&page, err);
    mr_html_queue_length(&page);
    if (all->is_on_cluster)
        mr_html_model_method(&page);
    else
        put_method(&page, all->settings);
    mr_put_format(&page.out, "<footer>Simulated by moonrank %s.</footer>\n</main>\n</html>\n",
                  mr_version());
    if (result == 0)
        result = mr_save_file(path, &page.out, MR_USUAL_MODE, err);
    mr_buffer_clear(&page.out);
    return result;
}
