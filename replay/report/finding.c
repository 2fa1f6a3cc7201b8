/* The top of the report: which configuration does best, for whom it is worse, and the warnings. */
#include "replay/report/page.h"

static void put_name(mr_report_page *page, size_t schedule)
{
    mr_put(&page->out, "<b>");
    mr_html_text(&page->out, schedule < page->first_replay ? "what the log recorded"
                                                           : mr_short_label(page->all, schedule));
    mr_put(&page->out, "</b>");
}

static void put_movement(mr_buffer *out, const char *what, const mr_measures *old,
                         const mr_measures *new, mr_metric metric)
{
    double before = mr_metric_value(old, metric), after = mr_metric_value(new, metric);
    int way = mr_metric_direction(old, new, metric);
    if (!way && new->runs)
        mr_put_format(out, "makes no sure difference to %s", what);
    else if (!way)
        mr_put_format(out, "leaves %s at <span>%s</span>", what, mr_html_wait(after).text);
    else
        mr_put_format(out, "%s %s from <span>%s</span> to <span class=%s>%s</span>",
                      way < 0 ? "cuts" : "raises", what, mr_html_wait(before).text,
                      way < 0 ? "better" : "worse", mr_html_wait(after).text);
}

/* A job that never starts has no wait, so shutting jobs out would pass for a gain. A loss of up to
 * one job in a hundred does not count. */
static size_t count_shut_out(const mr_report_page *page, size_t schedule)
{
    size_t before = page->results[page->baseline].overall.jobs;
    size_t after = page->results[schedule].overall.jobs;
    return page->all->is_on_cluster && 100 * after < 99 * before ? before - after : 0;
}

/* Returns the alternative with the lowest mean wait among those whose policies never failed and
 * that shut no jobs out, and counts them. Without one, it returns the baseline. */
static size_t best_alternative(const mr_report_page *page, size_t *candidates)
{
    size_t best = page->baseline;
    *candidates = 0;
    for (size_t i = page->baseline + 1; i < page->count; i++) {
        if (page->results[i].failure || count_shut_out(page, i))
            continue;
        if (!(*candidates)++ ||
            page->results[i].overall.mean_wait < page->results[best].overall.mean_wait)
            best = i;
    }
    return best;
}

static void put_comparison(mr_report_page *page, size_t best, size_t candidates)
{
    mr_buffer *out = &page->out;
    const mr_measures *before = &page->results[page->baseline].overall,
                      *after = &page->results[best].overall;
    int agreement = mr_metric_direction(before, after, MR_MEAN_WAIT) *
                    mr_metric_direction(before, after, MR_MAX_WAIT);
    mr_put(out, "<h1>Going from ");
    put_name(page, page->baseline);
    mr_put(out, " to ");
    put_name(page, best);
    mr_put(out, " ");
    put_movement(out, "the mean wait", before, after, MR_MEAN_WAIT);
    mr_put(out, agreement < 0 ? ", but " : ", and ");
    put_movement(out, "the longest", before, after, MR_MAX_WAIT);
    mr_put(out, ".</h1>\n");
    if (candidates > 1)
        mr_put_format(
            out, "<p class=note>It has the lowest mean wait of the %zu alternatives%s.</p>\n",
            candidates, candidates < page->count - page->baseline - 1 ? " that did not fail" : "");
    if (page->baseline < page->first_replay)
        mr_put(out, "<p class=note>This compares a model with a real machine, so the order of the "
                    "queue is only one cause. To see its effect alone, replay two "
                    "configurations.</p>\n");
    if (page->all->is_on_cluster)
        mr_html_certainty(page, best);
    mr_html_worse_off(page, best);
}

static void put_failure(mr_report_page *page, size_t schedule)
{
    mr_put(&page->out, "<h1>A policy of ");
    put_name(page, schedule);
    mr_put(&page->out, " <span class=worse>failed</span> for some jobs, so its waits are not "
                       "those that it would give once it works.</h1>\n");
}

static void put_shut_out(mr_report_page *page, size_t schedule)
{
    mr_put(&page->out, "<h1>Under ");
    put_name(page, schedule);
    mr_put_format(&page->out,
                  ", <span class=worse>%s</span> more of the jobs never start, so its waits cannot "
                  "be compared with today's.</h1>\n",
                  mr_html_count(count_shut_out(page, schedule)).text);
}

static void put_only_run(mr_report_page *page)
{
    const mr_measures *overall = &page->results[page->baseline].overall;
    mr_put(&page->out, "<h1>Under ");
    put_name(page, page->baseline);
    mr_put_format(
        &page->out, ", the mean wait is <span>%s</span> and the longest is <span>%s</span>.</h1>\n",
        mr_html_wait(overall->mean_wait).text, mr_html_wait((double)overall->max_wait).text);
}

void mr_html_finding(mr_report_page *page)
{
    size_t candidates, best = best_alternative(page, &candidates);
    if (page->results[page->baseline].failure)
        put_failure(page, page->baseline);
    else if (candidates)
        put_comparison(page, best, candidates);
    else if (page->count > page->baseline + 1 && page->results[page->baseline + 1].failure)
        put_failure(page, page->baseline + 1);
    else if (page->count > page->baseline + 1)
        put_shut_out(page, page->baseline + 1);
    else
        put_only_run(page);
}

void mr_html_warnings(mr_report_page *page)
{
    mr_buffer *out = &page->out;
    const mr_warning_list *warnings = page->all->warnings;
    if (!mr_warning_count(warnings))
        return;
    mr_put(out, "<aside class=banner><h2>Before you rely on these figures</h2><ul>\n");
    for (size_t i = 0; i < mr_warning_count(warnings); i++) {
        mr_put(out, "<li>");
        mr_html_text(out, mr_warning_at(warnings, i));
        mr_put_char(out, '\n');
    }
    if (warnings->dropped)
        mr_put_format(out, "<li>The terminal showed %s more.\n",
                      mr_html_count(warnings->dropped).text);
    mr_put(out, "</ul></aside>\n");
}
