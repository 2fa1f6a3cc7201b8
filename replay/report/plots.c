/* The report's plots over time. Each has a fixed number of points, however long the log is. */
#include "replay/report/page.h"

#include <math.h>

enum { WAIT_POINTS = 100, PERIODS = 200 };

/* A plot stretches to its place on the page, but its text and its lines keep their size. So labels
 * are placed in percent, and curves are in an inner drawing of 100 by 100 units. The functions here
 * take coordinates from 0 to 1, rightwards and upwards. */
static double across(double x)
{
    return 100 * x;
}

static double down(double y)
{
    return 100 * (1 - y);
}

static void begin_plot(mr_buffer *out, const char *style, const char *description)
{
    mr_put_format(out, "<svg class='plot %s' role=img aria-label='%s'>\n", style, description);
}

static void begin_curves(mr_buffer *out)
{
    mr_put(out, "<svg viewBox='0 0 100 100' preserveAspectRatio=none>\n");
}

static void end_figure(mr_buffer *out)
{
    mr_put(out, "</svg></svg></figure>\n");
}

static void mark_level(mr_buffer *out, double y, const char *label)
{
    mr_put_format(out,
                  "<line class=%s x2=100%% y1=%.1f%% y2=%.1f%% />"
                  "<text x=-6 y=%.1f%% dy=4 text-anchor=end>%s</text>\n",
                  y > 0 ? "grid" : "axis", down(y), down(y), down(y), label);
}

static void mark_time(mr_buffer *out, double x, const char *label)
{
    mr_put_format(out,
                  "<svg class=tick x=%.1f%% y=100%%><path class=axis d='M0 0v4'/>"
                  "<text y=17 text-anchor=middle>%s</text></svg>\n",
                  across(x), label);
}

/* ---- The distribution of waits -------------------------------------------------------------- */

/* The axis is logarithmic, from SHORTEST_WAIT to `longest`. */
#define SHORTEST_WAIT 10.0

static double position_of_wait(double wait, double longest)
{
    return log(fmax(wait, SHORTEST_WAIT) / SHORTEST_WAIT) / log(longest / SHORTEST_WAIT);
}

static void mark_waits(mr_buffer *out, double longest)
{
    static const mr_time marks[] = {10, 60, 600, 3600, 21600, 86400, 604800, 2592000, 31536000};
    for (size_t i = 0; i < MR_COUNT(marks) && (double)marks[i] <= longest; i++)
        mark_time(out, position_of_wait((double)marks[i], longest),
                  mr_format_duration(marks[i]).text);
}

/* Counts, for each point of the axis, how many jobs waited longer. */
static void count_longer(const mr_schedule *schedule, double longest, double *longer)
{
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->starts[i] == MR_UNSET)
            continue;
        double wait = (double)(schedule->starts[i] - schedule->jobs[i].submit);
        size_t passed = (size_t)ceil(position_of_wait(wait, longest) * WAIT_POINTS);
        if (passed)
            longer[MR_MIN(passed - 1, WAIT_POINTS)]++;
    }
    for (size_t point = WAIT_POINTS; point-- > 0;)
        longer[point] += longer[point + 1];
}

/* Plots the jobs still waiting, on a scale of `decades` powers of ten. If that is 0, it plots the
 * share that have started. */
static void draw_waits(mr_report_page *page, double longest, int decades)
{
    mr_buffer *out = &page->out;
    mark_waits(out, longest);
    begin_curves(out);
    for (size_t i = 0; i < page->count; i++) {
        double longer[WAIT_POINTS + 1] = {0}, jobs = fmax((double)page->results[i].overall.jobs, 1);
        count_longer(&page->schedules[i], longest, longer);
        mr_put_format(out, "<polyline class='line %s' points='", mr_html_series(page, i).text);
        for (size_t point = 0; point <= WAIT_POINTS; point++) {
            double y = decades ? log10(fmax(longer[point], 1)) / decades : 1 - longer[point] / jobs;
            mr_put_format(out, "%.1f,%.1f ", across((double)point / WAIT_POINTS), down(y));
            if (decades && longer[point] == 0)
                break;
        }
        mr_put(out, "'/>\n");
    }
    end_figure(out);
}

static void begin_figure(mr_buffer *out, const char *caption)
{
    mr_put_format(out, "<figure><figcaption>%s</figcaption>\n", caption);
    begin_plot(out, "waits", caption);
}

void mr_html_distribution(mr_report_page *page)
{
    mr_buffer *out = &page->out;
    double longest = 3600;
    for (size_t i = 0; i < page->count; i++)
        longest = fmax(longest, 1.2 * (double)page->results[i].overall.max_wait);
    mr_html_section(out, "How long jobs wait",
                    "The first plot shows the many, and higher is better. The second magnifies "
                    "the unlucky few, and lower is better.");
    mr_html_legend(page);
    mr_put(out, "<div class=pair>\n");

    begin_figure(out, "Share of jobs that start within a time");
    static const char *const quarters[] = {"0%", "25%", "50%", "75%", "100%"};
    for (size_t i = 0; i < MR_COUNT(quarters); i++)
        mark_level(out, (double)i / 4, quarters[i]);
    draw_waits(page, longest, 0);

    static const char *const powers[] = {"1",    "10", "100", "1k",  "10k",
                                         "100k", "1M", "10M", "100M"};
    int decades = MR_MIN((int)log10((double)page->log->count) + 1, (int)MR_COUNT(powers) - 1);
    begin_figure(out, "Number of jobs that wait longer than a time");
    for (int i = 0; i <= decades; i++)
        mark_level(out, (double)i / decades, powers[i]);
    draw_waits(page, longest, decades);
    mr_put(out, "</div>\n</section>\n");
}

/* ---- The length of the queue ---------------------------------------------------------------- */

typedef struct {
    mr_time first;
    double length;
} span;

/* Adds to each period the part of it that each job spent waiting. Returns the greatest sum. */
static double mean_lengths(const mr_schedule *schedule, span time, double *lengths)
{
    for (size_t i = 0; i < schedule->count; i++) {
        if (schedule->starts[i] == MR_UNSET)
            continue;
        double from = (double)(schedule->jobs[i].submit - time.first) / time.length * PERIODS;
        double to = (double)(schedule->starts[i] - time.first) / time.length * PERIODS;
        for (int period = (int)from; period < PERIODS && period < to; period++)
            lengths[period] += fmin(to, period + 1) - fmax(from, period);
    }
    double greatest = 0;
    for (size_t period = 0; period < PERIODS; period++)
        greatest = fmax(greatest, lengths[period]);
    return greatest;
}

/* Rounds up to a number whose half is round too. */
static double round_up(double value)
{
    double unit = 2 * pow(10, floor(log10(fmax(value, 2) / 2)));
    return fmax(ceil(value / unit), 1) * unit;
}

static void mark_dates(mr_buffer *out, const mr_job_log *log, span time)
{
    enum { MARKS = 6 };
    bool as_dates = mr_log_has_dates(log) && time.length >= MARKS * 86400;
    for (int i = 0; i < MARKS; i++) {
        double elapsed = time.length * i / MARKS;
        mark_time(
            out, (double)i / MARKS,
            (as_dates ? mr_html_date(time.first + (mr_time)elapsed) : mr_html_wait(elapsed)).text);
    }
}

static void draw_lengths(mr_report_page *page, size_t schedule, span time, double top)
{
    mr_buffer *out = &page->out;
    double lengths[PERIODS] = {0};
    mean_lengths(&page->schedules[schedule], time, lengths);
    mr_put(out, "<figure><figcaption>");
    mr_html_label(page, schedule);
    mr_put(out, "</figcaption>\n");
    begin_plot(out, "lengths", "Jobs waiting, over time");
    for (int i = 0; i <= 2; i++)
        mark_level(out, i / 2.0, mr_html_count((size_t)(top * i / 2)).text);
    mark_dates(out, page->log, time);
    begin_curves(out);
    mr_put_format(out, "<path class='area %s' d='M0 %.1f", mr_html_series(page, schedule).text,
                  down(0));
    for (size_t period = 0; period < PERIODS; period++)
        mr_put_format(out, "V%.1fH%.1f", down(lengths[period] / top),
                      across((double)(period + 1) / PERIODS));
    mr_put_format(out, "V%.1fz'/>\n", down(0));
    end_figure(out);
}

void mr_html_queue_length(mr_report_page *page)
{
    span time = {page->log->jobs[0].submit, PERIODS};
    for (size_t i = 0; i < page->count; i++) {
        const mr_schedule *schedule = &page->schedules[i];
        for (size_t job = 0; job < schedule->count; job++) {
            if (schedule->starts[job] != MR_UNSET)
                time.length = fmax(time.length, (double)(schedule->starts[job] - time.first));
        }
    }
    double greatest = 0;
    for (size_t i = 0; i < page->count; i++)
        greatest = fmax(greatest, mean_lengths(&page->schedules[i], time, (double[PERIODS]){0}));

    char introduction[128];
    snprintf(introduction, sizeof introduction,
             "Jobs waiting, as the mean over each %s, all on the same scale.",
             mr_html_wait(time.length / PERIODS).text);
    mr_html_section(&page->out, "The length of the queue", introduction);
    for (size_t i = 0; i < page->count; i++)
        draw_lengths(page, i, time, round_up(greatest));
    mr_put(&page->out, "</section>\n");
}
