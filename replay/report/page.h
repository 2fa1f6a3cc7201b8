/* The state and HTML helpers that the sections of the replay report share. */
#pragma once

#include "formats/values/units.h"
#include "replay/report/report.h"

typedef struct {
    mr_buffer out;
    const mr_job_log *log;
    const mr_schedule *schedules;
    const mr_run_result *results; /* By schedule. */
    size_t count;
    size_t first_replay; /* 1 after a recorded schedule, else 0. */
    size_t baseline;     /* The schedule that later ones are compared with. */
} mr_report_page;

/* These files are built into the program: the style sheet, then the icon. */
extern const mr_pair mr_report_files[];

/* Writes untrusted text, escaped, as the content of an element. Long text is cut. */
void mr_html_text(mr_buffer *out, const char *text);
/* Returns the CSS class that sets a schedule's colour and dashes. */
mr_short_text mr_html_series(const mr_report_page *page, size_t schedule);
/* Writes a schedule's label, after a sample of its line. */
void mr_html_label(mr_report_page *page, size_t schedule);
void mr_html_legend(mr_report_page *page);
/* Opens a <section>. */
void mr_html_section(mr_buffer *out, const char *title, const char *introduction);

/* Formats a count with commas, as in 28,481. */
mr_short_text mr_html_count(size_t count);
mr_short_text mr_html_wait(double seconds);
/* Whether a log's times are dates, and do not count from its beginning. */
bool mr_log_has_dates(const mr_job_log *log);
mr_short_text mr_html_date(mr_time time);

void mr_html_distribution(mr_report_page *page);
void mr_html_queue_length(mr_report_page *page);
void mr_html_bands(mr_report_page *page);
int mr_html_winners(mr_report_page *page, mr_error *err);
