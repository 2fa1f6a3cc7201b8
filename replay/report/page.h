/* The state and HTML helpers that the sections of the replay report share. */
#pragma once

#include "formats/values/units.h"
#include "replay/report/report.h"

typedef struct {
    mr_buffer out;
    const mr_replay_results *all;
    const mr_job_log *log;
    const mr_schedule *schedules;
    const mr_run_result *results; /* By schedule. */
    size_t count;
    size_t first_replay; /* 1 after a recorded schedule, else 0. */
    size_t baseline;     /* The schedule that later ones are compared with. */
} mr_report_page;

/* These files are built into the program: the style sheet, then the icon. */
extern const mr_pair mr_report_files[];

/* Writes untrusted text, escaped, as the content of an element. Huge text is cut. */
void mr_html_text(mr_buffer *out, const char *text);
/* Returns the CSS class that sets a schedule's colour and dashes. */
mr_short_text mr_html_series(const mr_report_page *page, size_t schedule);
/* Returns the letter that stands for a replay where its label does not fit, or "". */
mr_short_text mr_html_letter(const mr_report_page *page, size_t schedule);
/* Writes a schedule's label, after its letter and a sample of its line. */
void mr_html_label(mr_report_page *page, size_t schedule);
void mr_html_legend(mr_report_page *page);
/* Opens a <section>. */
void mr_html_section(mr_buffer *out, const char *title, const char *introduction);

/* Returns -1 for a noticeable fall, 1 for a noticeable rise, else 0. */
int mr_direction(double before, double after);
/* Formats a count with commas, as in 28,481. */
mr_short_text mr_html_count(size_t count);
mr_short_text mr_html_wait(double seconds);
/* Whether a log's times are dates, and do not count from its beginning. */
bool mr_log_has_dates(const mr_job_log *log);
mr_short_text mr_html_date(mr_time time);

/* Like mr_direction for a metric, but 0 if the change is within the noise between runs. */
int mr_metric_direction(const mr_measures *before, const mr_measures *after, mr_metric metric);

/* These are for the model of Slurm. A range is written only if the runs differ. */
void mr_html_fidelity(mr_report_page *page);
void mr_html_certainty(mr_report_page *page, size_t schedule);
void mr_html_range(mr_buffer *out, const mr_measures *measures, mr_metric metric);
void mr_html_resource_use(mr_report_page *page);
void mr_html_model_method(mr_report_page *page);

void mr_html_finding(mr_report_page *page);
void mr_html_warnings(mr_report_page *page);
/* These two say who waits longer under a schedule than under the baseline: in full, and in a line.
 */
void mr_html_worse_off(mr_report_page *page, size_t schedule);
void mr_html_worse_off_briefly(mr_report_page *page, size_t schedule);
void mr_html_distribution(mr_report_page *page);
void mr_html_queue_length(mr_report_page *page);
void mr_html_bands(mr_report_page *page);
int mr_html_winners(mr_report_page *page, mr_error *err);
