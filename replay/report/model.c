/* The parts of the report that only a replay on the model of Slurm has. */
#include "replay/report/page.h"
#include "replay/verdicts.h"

static const char *const use_titles[MR_MODEL_METRIC_COUNT] = {
    [MR_UTILIZATION] = "CPUs used",          [MR_GPU_UTILIZATION] = "GPUs used",
    [MR_MEMORY_UTILIZATION] = "Memory used", [MR_PREEMPTIONS] = "Preemptions",
    [MR_LOST_CPU_HOURS] = "CPU hours lost",  [MR_LOST_GPU_HOURS] = "GPU hours lost"};

static void put_note(mr_report_page *page, const char *title, mr_buffer *words)
{
    mr_put_format(&page->out, "<p class=note><b>%s</b> %s</p>\n", title, mr_buffer_text(words));
    mr_buffer_finish_scratch(&page->out, words);
}

void mr_html_certainty(mr_report_page *page, size_t schedule)
{
    mr_buffer words = {0};
    mr_put_certainty(&words, page->all, schedule);
    put_note(page, "How sure is that?", &words);
}

void mr_html_fidelity(mr_report_page *page)
{
    mr_buffer words = {0};
    mr_put_fidelity(&words, page->all);
    put_note(page, "How good is the model?", &words);
}

void mr_html_range(mr_buffer *out, const mr_measures *measures, mr_metric metric)
{
    mr_short_text low = mr_format_metric(metric, measures->low[metric]);
    mr_short_text high = mr_format_metric(metric, measures->high[metric]);
    if (strcmp(low.text, high.text) != 0)
        mr_put_format(out, "<small>%s &ndash; %s</small>", low.text, high.text);
}

void mr_html_resource_use(mr_report_page *page)
{
    mr_buffer *out = &page->out;
    mr_html_section(out, "Use of the cluster",
                    "What the jobs held, from the first submission to the last end. Work is lost "
                    "when a job is preempted, because it starts again from scratch.");
    mr_put(out, "<table class=measures>\n<thead><tr><th>Settings");
    for (mr_metric metric = MR_UTILIZATION; metric < MR_MODEL_METRIC_COUNT; metric++)
        mr_put_format(out, "<th class=number>%s", use_titles[metric]);
    mr_put(out, "<tbody>");
    for (size_t i = 0; i < page->count; i++) {
        const mr_measures *measures = &page->results[i].overall;
        mr_put(out, "\n<tr><td>");
        mr_html_label(page, i);
        for (mr_metric metric = MR_UTILIZATION; metric < MR_MODEL_METRIC_COUNT; metric++) {
            mr_put_format(out, "<td class=number data-title='%s'><b>%s</b>", use_titles[metric],
                          mr_format_metric(metric, mr_metric_value(measures, metric)).text);
            mr_html_range(out, measures, metric);
        }
    }
    mr_put(out, "\n</table>\n</section>\n");
}

void mr_html_model_method(mr_report_page *page)
{
    mr_put_format(
        &page->out,
        "<section class=pair>\n<div><h2>Method</h2><ul>\n"
        "<li>Each job arrives when the log says, asks for the same resources, and runs as long as "
        "it did.\n"
        "<li>A model of Slurm&rsquo;s main scheduler and backfill places it on the cluster&rsquo;s "
        "nodes, under its limits, reservations, dependencies and preemption.\n"
        "<li>Each configuration was run %zu times, with a few seconds of jitter. The figures are "
        "those "
        "of the most typical run, with the range of all runs below them. A difference counts only "
        "if "
        "the two ranges do not overlap.\n"
        "<li>A wait runs from submission to the first start. Slowdown is the mean of (wait + run "
        "time) "
        "/ run time, at least 1, where a run counts as at least 10 seconds.\n"
        "</ul></div>\n<div><h2>What the model leaves out</h2><ul>\n"
        "<li>Users submit the same jobs at the same times whatever the settings. Real ones adapt "
        "to them.\n"
        "<li>Nodes, limits and shares are those of the snapshot, throughout the log.\n"
        "<li>sacct does not keep options from job scripts, so a dependency given there ends when "
        "it did.\n"
        "<li>Whatever else this site uses and the model lacks is named at the top of the page.\n"
        "</ul></div>\n</section>\n",
        page->results[page->first_replay].overall.runs);
}
