/* Writes the report's page and its text sections: the finding, the measures and the method. */
#include "replay/report/page.h"
#include "util/os/atomic_file.h"

#include <math.h>

/* A relative change below this is reported as no change. */
#define NOTICEABLE 0.005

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

/* ---- The finding ---------------------------------------------------------------------------- */

/* Returns -1 for a fall, 1 for a rise, else 0. */
static int direction(double before, double after)
{
    return (after > before * (1 + NOTICEABLE)) - (after < before * (1 - NOTICEABLE));
}

static void put_name(mr_report_page *page, size_t schedule)
{
    mr_put(&page->out, "<b>");
    if (schedule < page->first_replay)
        mr_put(&page->out, "what the log recorded");
    else
        mr_html_text(&page->out, page->schedules[schedule].label);
    mr_put(&page->out, "</b>");
}

static void put_movement(mr_buffer *out, const char *what, double before, double after)
{
    int way = direction(before, after);
    if (!way)
        mr_put_format(out, "leaves %s at <span>%s</span>", what, mr_html_wait(after).text);
    else
        mr_put_format(out, "%s %s from <span>%s</span> to <span class=%s>%s</span>",
                      way < 0 ? "cuts" : "raises", what, mr_html_wait(before).text,
                      way < 0 ? "better" : "worse", mr_html_wait(after).text);
}

static void put_comparison(mr_report_page *page)
{
    mr_buffer *out = &page->out;
    size_t best = page->baseline + 1;
    for (size_t i = best; i < page->count; i++) {
        if (page->results[i].overall.mean_wait < page->results[best].overall.mean_wait)
            best = i;
    }
    const mr_measures *before = &page->results[page->baseline].overall,
                      *after = &page->results[best].overall;
    double longest_before = (double)before->max_wait, longest_after = (double)after->max_wait;
    int agreement =
        direction(before->mean_wait, after->mean_wait) * direction(longest_before, longest_after);
    mr_put(out, "<h1>Going from ");
    put_name(page, page->baseline);
    mr_put(out, " to ");
    put_name(page, best);
    mr_put(out, " ");
    put_movement(out, "the mean wait", before->mean_wait, after->mean_wait);
    mr_put(out, agreement < 0 ? ", but " : ", and ");
    put_movement(out, "the longest", longest_before, longest_after);
    mr_put(out, ".</h1>\n");
    if (page->count > page->baseline + 2)
        mr_put_format(out,
                      "<p class=note>It has the lowest mean wait of the %zu alternatives.</p>\n",
                      page->count - page->baseline - 1);
    if (page->baseline < page->first_replay)
        mr_put(out, "<p class=note>This compares a model with a real machine, so the order of the "
                    "queue is only one cause. To see its effect alone, replay two "
                    "configurations.</p>\n");
}

static void put_finding(mr_report_page *page)
{
    if (page->count > 1) {
        put_comparison(page);
        return;
    }
    mr_put(&page->out, "<h1>Under ");
    put_name(page, 0);
    mr_put_format(&page->out,
                  ", the mean wait is <span>%s</span> and the longest is <span>%s</span>.</h1>\n",
                  mr_html_wait(page->results->overall.mean_wait).text,
                  mr_html_wait((double)page->results->overall.max_wait).text);
}

/* ---- The measures --------------------------------------------------------------------------- */

static void put_measure(mr_report_page *page, size_t schedule, mr_metric measure)
{
    mr_buffer *out = &page->out;
    double value = mr_metric_value(&page->results[schedule].overall, measure);
    double before = mr_metric_value(&page->results[page->baseline].overall, measure);
    if (measure < MR_SLOWDOWN)
        mr_put_format(out, "<td class=number><b>%s</b>", mr_html_wait(value).text);
    else if (measure == MR_SLOWDOWN)
        mr_put_format(out, "<td class=number><b>%.1f</b>", value);
    else
        mr_put_format(out, "<td class=number><b>%.1f%%</b>", 100 * value);
    int way = direction(before, value);
    if (schedule <= page->baseline || !way || before == 0)
        return;
    mr_put_format(out, "<small class=%s>%s%.0f%%</small>",
                  (way < 0) == (measure != MR_UTILIZATION) ? "better" : "worse",
                  way < 0 ? "&minus;" : "+", 100 * fabs(value / before - 1));
}

static void put_measures(mr_report_page *page)
{
    static const char *const titles[MR_METRIC_COUNT] = {
        "Mean wait", "Median wait", "95% start within", "Longest wait", "Slowdown", "Utilization"};
    mr_buffer *out = &page->out;
    mr_html_section(out, "Side by side",
                    "Slowdown is how many times longer a job takes, waiting included, than it "
                    "runs; 1 is no wait at all.");
    mr_put(out, "<div class=scroller><table class=measures>\n<tr><th>Order");
    for (mr_metric measure = 0; measure < MR_METRIC_COUNT; measure++)
        mr_put_format(out, "<th class=number>%s", titles[measure]);
    for (size_t i = 0; i < page->count; i++) {
        mr_put(out, "\n<tr><td>");
        mr_html_label(page, i);
        if (i == page->baseline && page->count > 1)
            mr_put(out, "<small>the basis of the percentages</small>");
        for (mr_metric measure = 0; measure < MR_METRIC_COUNT; measure++)
            put_measure(page, i, measure);
    }
    mr_put(out, "\n</table></div>\n</section>\n");
}

/* ---- The method ----------------------------------------------------------------------------- */

static void put_coverage(mr_report_page *page)
{
    mr_buffer *out = &page->out;
    const mr_job_log *log = page->log;
    if (page->first_replay)
        mr_put_format(out,
                      "<li>&ldquo;Recorded&rdquo; is no simulation: it is the waits that the "
                      "log gives, for %s of these jobs.\n",
                      mr_html_count(page->results->overall.jobs).text);
    if (!log->skipped)
        return;
    mr_put_format(out, "<li>Entries of the log that were skipped: %s",
                  mr_html_count(log->skipped).text);
    for (size_t i = 0; i < log->reason_count; i++) {
        mr_put_format(out, "%s %s ", i ? ";" : ", of which",
                      mr_html_count(log->reasons[i].count).text);
        mr_html_text(out, log->reasons[i].meaning);
    }
    mr_put(out, ".\n");
}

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
    put_coverage(page);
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
    mr_report_page page = {.log = all->log,
                           .schedules = all->schedules,
                           .results = all->results,
                           .count = all->count,
                           .first_replay = all->has_recorded};
    page.baseline = page.count > page.first_replay + 1 ? page.first_replay : 0;
    put_heading(&page, all->log_name);
    put_finding(&page);
    put_measures(&page);
    mr_html_distribution(&page);
    mr_html_bands(&page);
    int result = mr_html_winners(&page, err);
    mr_html_queue_length(&page);
    put_method(&page, all->settings);
    mr_put_format(&page.out, "<footer>Simulated by moonrank %s.</footer>\n</main>\n</html>\n",
                  mr_version());
    if (result == 0)
        result = mr_save_file(path, &page.out, MR_USUAL_MODE, err);
    mr_buffer_clear(&page.out);
    return result;
}
