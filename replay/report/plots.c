/* The report's plots over time. Each has a fixed number of points, however long the log is. */
#include "replay/report/page.h"

#include <math.h>

enum { LEFT = 46, RIGHT = 14, TOP = 8, BOTTOM = 22, WAIT_POINTS = 100, PERIODS = 200 };

/* A plot's coordinates run from 0 to 1, rightwards and upwards. */
typedef struct {
    mr_buffer *out;
    int width;
    int height;
} plot;

static double across(const plot *frame, double x)
{
    return LEFT + x * (frame->width - LEFT - RIGHT);
}

static double down(const plot *frame, double y)
{
    return TOP + (1 - y) * (frame->height - TOP - BOTTOM);
}

static plot begin_plot(mr_buffer *out, int width, int height, const char *description)
{
    mr_put_format(out, "<svg class=plot viewBox='0 0 %d %d' role=img aria-label='%s'>\n", width,
                  height, description);
    return (plot){out, width, height};
}

static void mark_level(const plot *frame, double y, const char *label)
{
    mr_put_format(frame->out,
                  "<path class=%s d='M%d %.1fH%.1f'/><text x=%d y=%.1f text-anchor=end>%s</text>\n",
                  y > 0 ? "grid" : "axis", LEFT, down(frame, y), across(frame, 1), LEFT - 6,
                  down(frame, y) + 4, label);
}

static void mark_time(const plot *frame, double x, const char *label)
{
    mr_put_format(frame->out,
                  "<path class=axis d='M%.1f %.1fv4'/><text x=%.1f y=%d text-anchor=middle>%s"
                  "</text>\n",
                  across(frame, x), down(frame, 0), across(frame, x), frame->height - 4, label);
}

/* ---- The distribution of waits -------------------------------------------------------------- */

/* The axis is logarithmic, from SHORTEST_WAIT to `longest`. */
#define SHORTEST_WAIT 10.0

static double position_of_wait(double wait, double longest)
{
    return log(fmax(wait, SHORTEST_WAIT) / SHORTEST_WAIT) / log(longest / SHORTEST_WAIT);
}

static void mark_waits(const plot *frame, double longest)
{
    static const mr_time marks[] = {10, 60, 600, 3600, 21600, 86400, 604800, 2592000, 31536000};
    for (size_t i = 0; i < MR_COUNT(marks) && (double)marks[i] <= longest; i++)
        mark_time(frame, position_of_wait((double)marks[i], longest),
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
static void draw_waits(mr_report_page *page, const plot *frame, double longest, int decades)
{
    mark_waits(frame, longest);
    for (size_t i = 0; i < page->count; i++) {
        double longer[WAIT_POINTS + 1] = {0}, jobs = fmax((double)page->results[i].overall.jobs, 1);
        count_longer(&page->schedules[i], longest, longer);
        mr_put_format(frame->out, "<polyline class='line %s' points='",
                      mr_html_series(page, i).text);
        for (size_t point = 0; point <= WAIT_POINTS; point++) {
            double y = decades ? log10(fmax(longer[point], 1)) / decades : 1 - longer[point] / jobs;
            mr_put_format(frame->out, "%.1f,%.1f ", across(frame, (double)point / WAIT_POINTS),
                          down(frame, y));
            if (decades && longer[point] == 0)
                break;
        }
        mr_put(frame->out, "'/>\n");
    }
    mr_put(frame->out, "</svg></figure>\n");
}

static plot begin_figure(mr_buffer *out, const char *caption)
{
    mr_put_format(out, "<figure><figcaption>%s</figcaption>\n", caption);
    return begin_plot(out, 450, 230, caption);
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

    plot frame = begin_figure(out, "Share of jobs that start within a time");
    static const char *const quarters[] = {"0%", "25%", "50%", "75%", "100%"};
    for (size_t i = 0; i < MR_COUNT(quarters); i++)
        mark_level(&frame, (double)i / 4, quarters[i]);
    draw_waits(page, &frame, longest, 0);

    static const char *const powers[] = {"1",    "10", "100", "1k",  "10k",
                                         "100k", "1M", "10M", "100M"};
    int decades = MR_MIN((int)log10((double)page->log->count) + 1, (int)MR_COUNT(powers) - 1);
    frame = begin_figure(out, "Number of jobs that wait longer than a time");
    for (int i = 0; i <= decades; i++)
        mark_level(&frame, (double)i / decades, powers[i]);
    draw_waits(page, &frame, longest, decades);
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

static void mark_dates(const plot *frame, const mr_job_log *log, span time)
{
    enum { MARKS = 6 };
    bool as_dates = mr_log_has_dates(log) && time.length >= MARKS * 86400;
    for (int i = 0; i < MARKS; i++) {
        double elapsed = time.length * i / MARKS;
        mark_time(
            frame, (double)i / MARKS,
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
    plot frame = begin_plot(out, 920, 104, "Jobs waiting, over time");
    for (int i = 0; i <= 2; i++)
        mark_level(&frame, i / 2.0, mr_html_count((size_t)(top * i / 2)).text);
    mark_dates(&frame, page->log, time);
    mr_put_format(out, "<path class='area %s' d='M%d %.1f", mr_html_series(page, schedule).text,
                  LEFT, down(&frame, 0));
    for (size_t period = 0; period < PERIODS; period++)
        mr_put_format(out, "V%.1fH%.1f", down(&frame, lengths[period] / top),
                      across(&frame, (double)(period + 1) / PERIODS));
    mr_put_format(out, "V%.1fz'/>\n</svg></figure>\n", down(&frame, 0));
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
