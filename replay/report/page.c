#include "replay/report/page.h"

#include "formats/io/text.h"

#include <math.h>
#include <time.h>

/* A relative change below this is reported as no change. */
#define NOTICEABLE 0.005

enum { LONGEST_TEXT = 1024, FIRST_DATE = 315532800 /* 1980. */ };

void mr_html_text(mr_buffer *out, const char *text)
{
    mr_buffer printable = {0};
    mr_put_fitted(&printable, text, LONGEST_TEXT);
    for (const char *at = mr_buffer_text(&printable); *at; at++) {
        if (strchr("<>&\"'", *at))
            mr_put_format(out, "&#%d;", *at);
        else
            mr_put_char(out, *at);
    }
    mr_buffer_finish_scratch(out, &printable);
}

mr_short_text mr_html_series(const mr_report_page *page, size_t schedule)
{
    mr_short_text name = {"recorded"};
    if (schedule >= page->first_replay)
        snprintf(name.text, sizeof name.text, "replay-%zu", schedule - page->first_replay);
    return name;
}

mr_short_text mr_html_letter(const mr_report_page *page, size_t schedule)
{
    mr_short_text letter = {""};
    if (schedule >= page->first_replay)
        letter.text[0] = (char)('A' + schedule - page->first_replay);
    return letter;
}

void mr_html_label(mr_report_page *page, size_t schedule)
{
    mr_put_format(&page->out,
                  "<span class=label><svg class='%s' width=46 height=18 aria-hidden=true>"
                  "<text class=letter y=14>%s</text><path class=line d='M15 10H46'/></svg><span>",
                  mr_html_series(page, schedule).text, mr_html_letter(page, schedule).text);
    mr_html_text(&page->out, mr_short_label(page->all, schedule));
    if (page->results[schedule].failure)
        mr_put(&page->out, " <mark>policy failed</mark>");
    mr_put(&page->out, "</span></span>");
}

void mr_html_legend(mr_report_page *page)
{
    mr_put(&page->out, "<p class=legend>");
    for (size_t i = 0; i < page->count; i++)
        mr_html_label(page, i);
    mr_put(&page->out, "</p>\n");
}

void mr_html_section(mr_buffer *out, const char *title, const char *introduction)
{
    mr_put_format(out, "<section>\n<h2>%s</h2>\n<p class=note>%s</p>\n", title, introduction);
}

int mr_direction(double before, double after)
{
    return (after > before * (1 + NOTICEABLE)) - (after < before * (1 - NOTICEABLE));
}

int mr_metric_direction(const mr_measures *before, const mr_measures *after, mr_metric metric)
{
    if (!mr_sure_direction(before, after, metric))
        return 0;
    return mr_direction(mr_metric_value(before, metric), mr_metric_value(after, metric));
}

mr_short_text mr_html_count(size_t count)
{
    mr_short_text digits = mr_format_integer((int64_t)count), grouped = {""};
    char *to = grouped.text;
    for (const char *from = digits.text; *from; from++) {
        if (from > digits.text && strlen(from) % 3 == 0)
            *to++ = ',';
        *to++ = *from;
    }
    return grouped;
}

mr_short_text mr_html_wait(double seconds)
{
    return mr_format_duration_human(llround(seconds));
}

bool mr_log_has_dates(const mr_job_log *log)
{
    return log->jobs[0].submit >= FIRST_DATE;
}

mr_short_text mr_html_date(mr_time time)
{
    mr_short_text date = {""};
    struct tm parts;
    if (localtime_r(&(time_t){time}, &parts))
        strftime(date.text, sizeof date.text, "%e %b %Y", &parts);
    return date;
}
