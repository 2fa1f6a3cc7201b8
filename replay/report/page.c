#include "replay/report/page.h"

#include "formats/io/text.h"

#include <math.h>
#include <time.h>

enum { LONGEST_TEXT = 120, SERIES_STYLES = 6, FIRST_DATE = 315532800 /* 1980. */ };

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
        snprintf(name.text, sizeof name.text, "replay-%zu",
                 (schedule - page->first_replay) % SERIES_STYLES);
    return name;
}

void mr_html_label(mr_report_page *page, size_t schedule)
{
    mr_put_format(&page->out,
                  "<span class=label><svg class='%s' width=22 height=10 aria-hidden=true>"
                  "<path class=line d='M0 5H22'/></svg>",
                  mr_html_series(page, schedule).text);
    mr_html_text(&page->out, page->schedules[schedule].label);
    mr_put(&page->out, "</span>");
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
