#include "cli/output/explain_table.h"

#include "cli/output/grid.h"
#include "cli/output/starts_table.h"
#include "formats/values/units.h"

#include <math.h>

static void put_detail(mr_buffer *words, const char *label, const char *text)
{
    if (text && *text)
        mr_put_format(words, "%s%s %s", words->length ? ", " : "", label, text);
}

static void print_heading(mr_terminal *terminal, const mr_explanation *why)
{
    const mr_job *job = why->job;
    mr_buffer words = {0};
    mr_put_format(&words, "Job %s", job->id);
    if (*mr_or_empty(job->name))
        mr_put_format(&words, " (%s)", job->name);
    mr_print_words(terminal, MR_STRONG, &words);
    put_detail(&words, "user", job->user);
    put_detail(&words, "account", job->account);
    put_detail(&words, "waited", mr_format_duration_human(why->wait).text);
    if (isfinite(why->time_limit))
        put_detail(&words, "time limit", mr_format_duration_human((mr_time)why->time_limit).text);
    else
        put_detail(&words, "no", "time limit");
    if (job->tasks > 1)
        put_detail(&words, mr_format_integer(job->tasks).text, "array tasks");
    mr_print_words(terminal, MR_PLAIN, &words);
}

/* With four decimals, or as many digits if it is tiny or huge; whole numbers as they are. */
static void add_value(mr_column *column, double value, bool is_fraction)
{
    char text[40] = "";
    if (!is_fraction && value == rint(value))
        snprintf(text, sizeof text, "%s", mr_format_number(value + 0.0).text);
    else if (value == 0 || (fabs(value) >= 0.001 && fabs(value) < 1e9))
        snprintf(text, sizeof text, "%.4f", value);
    else if (!isnan(value))
        snprintf(text, sizeof text, "%.4g", value);
    mr_add_cell(column, MR_PLAIN, text);
}

static void add_share(mr_column *column, const mr_term *term)
{
    char text[16];
    snprintf(text, sizeof text, "%.1f%%", term->share * 100 + 0.0);
    mr_add_cell(column, term->share == 0 ? MR_FAINT : MR_PLAIN, term->shadow ? NULL : text);
}

static void add_term_points(mr_column *column, const mr_term *term)
{
    mr_style style = term->error ? MR_BAD : term->shadow ? MR_FAINT : MR_PLAIN;
    mr_add_points(column, style, term->error ? "!" : "", term->whole);
}

static void add_input(mr_terminal *terminal, mr_column *column, const mr_explanation *why,
                      const mr_settings *settings, const mr_terms *terms, size_t index)
{
    mr_buffer words = {0};
    mr_put_term_input(&words, why, settings, terms, index);
    mr_add_cell(column, MR_PLAIN, mr_buffer_text(&words));
    mr_buffer_finish_scratch(&terminal->out, &words);
}

/* Why a priority is not the sum of the points above it; a blank cell if it is. */
static const char *priority_remark(const mr_explanation *why, const mr_terms *terms)
{
    double sum = 0;
    for (size_t i = 0; i < terms->count; i++)
        sum += terms->items[i].shadow ? 0 : terms->items[i].points;
    if (why->job->state == MR_HELD)
        return "held";
    if (why->job->fixed_priority)
        return "fixed";
    if (sum < 1)
        return "the lowest there is";
    if (why->priority == MR_PRIORITY_MAX)
        return "the highest there is";
    return why->site == MR_SITE_MAX || why->site == -MR_SITE_MAX ? "site points at their limit"
                                                                 : MR_BLANK_CELL;
}

static void print_failures(mr_terminal *terminal, const mr_explanation *why)
{
    for (size_t i = 0; i < why->site_part_count; i++) {
        const mr_site_part *part = why->site_parts[i];
        if (!part->error)
            continue;
        mr_buffer words = {0};
        mr_put_format(&words, "! %s failed for job %s: %s", part->name, why->job->id, part->error);
        mr_print_words(terminal, MR_BAD, &words);
    }
}

static void print_terms(mr_terminal *terminal, const mr_explanation *why,
                        const mr_settings *settings)
{
    mr_grid grid = {0};
    mr_column *name = mr_add_column(&grid, "FACTOR", 12);
    mr_column *input = mr_add_column(&grid, "INPUT", 16);
    mr_column *value = mr_add_column(&grid, "VALUE", 0);
    mr_column *weight = mr_add_column(&grid, "WEIGHT", 0);
    mr_column *points = mr_add_column(&grid, "POINTS", 0);
    mr_column *share = mr_add_column(&grid, "SHARE", 0);
    value->spare = weight->spare = 2;
    input->spare = 1;

    mr_terms terms;
    mr_list_terms(why, &terms);
    for (size_t i = 0; i < terms.count; i++) {
        const mr_term *term = &terms.items[i];
        if (!mr_term_in_use(term))
            continue;
        mr_add_cell(name, MR_PLAIN, term->name);
        add_input(terminal, input, why, settings, &terms, i);
        add_value(value, term->value, term->kind == MR_TERM_BUILTIN || term->kind == MR_TERM_SITE);
        add_value(weight, term->weight, false);
        add_term_points(points, term);
        add_share(share, term);
    }
    mr_add_cell(name, MR_STRONG, "priority");
    mr_add_cell(input, MR_PLAIN, priority_remark(why, &terms));
    mr_add_cell(value, MR_PLAIN, MR_BLANK_CELL);
    mr_add_cell(weight, MR_PLAIN, MR_BLANK_CELL);
    mr_add_points(points, MR_STRONG, "", why->priority);
    mr_add_cell(share, MR_PLAIN, MR_BLANK_CELL);
    mr_print_grid(&grid, terminal);
}

static void print_summary(mr_terminal *terminal, const mr_job_context *context)
{
    mr_buffer words = {0};
    mr_put_summary(&words, context);
    mr_print_words(terminal, MR_PLAIN, &words);
}

/* One of two jobs that stand side by side. */
typedef struct {
    const mr_explanation *why;
    mr_terms terms;
    mr_column *input;
    mr_column *points;
} side;

static void add_side(mr_grid *grid, side *job, const mr_explanation *why)
{
    char title[sizeof grid->columns->title];
    snprintf(title, sizeof title, "JOB %s", why->job->id);
    job->why = why;
    mr_list_terms(why, &job->terms);
    job->points = mr_add_column(grid, title, 0);
    job->input = mr_add_column(grid, "INPUT", 14);
    job->input->spare = 2;
}

static void add_difference(mr_column *column, mr_style style, double a, double b)
{
    double difference = a - b;
    mr_add_points(column, style, difference > 0 ? "+" : "", difference);
}

static void print_side_by_side(mr_terminal *terminal, const mr_job_report *report)
{
    mr_grid grid = {0};
    side jobs[2];
    mr_column *name = mr_add_column(&grid, "FACTOR", 12);
    add_side(&grid, &jobs[0], report->compared->why);
    add_side(&grid, &jobs[1], report->other->why);
    mr_column *difference = mr_add_column(&grid, "LEAD", 0);

    for (size_t i = 0; i < jobs[0].terms.count; i++) {
        const mr_term *a = &jobs[0].terms.items[i], *b = &jobs[1].terms.items[i];
        if (!mr_term_in_use(a) && !mr_term_in_use(b))
            continue;
        mr_add_cell(name, MR_PLAIN, a->name);
        for (side *job = jobs; job < jobs + 2; job++) {
            add_term_points(job->points, &job->terms.items[i]);
            add_input(terminal, job->input, job->why, report->settings, &job->terms, i);
        }
        add_difference(difference, a->shadow ? MR_FAINT : MR_PLAIN, a->whole, b->whole);
    }
    mr_add_cell(name, MR_STRONG, "priority");
    for (side *job = jobs; job < jobs + 2; job++) {
        mr_add_points(job->points, MR_STRONG, "", job->why->priority);
        mr_add_cell(job->input, MR_PLAIN, priority_remark(job->why, &job->terms));
    }
    add_difference(difference, MR_STRONG, jobs[0].why->priority, jobs[1].why->priority);
    mr_print_grid(&grid, terminal);
}

static void print_cause(mr_terminal *terminal, const mr_job_report *report)
{
    if (!report->start)
        return;
    mr_put_char(&terminal->out, '\n');
    mr_print_cause_and_start(terminal, report->forecast, report->start);
}

static void print_comparison(mr_terminal *terminal, const mr_job_report *report)
{
    const mr_job_context *contexts[] = {report->compared, report->other};
    for (size_t i = 0; i < MR_COUNT(contexts); i++) {
        mr_buffer words = {0};
        print_heading(terminal, contexts[i]->why);
        mr_put_position(&words, contexts[i]);
        mr_print_words(terminal, MR_PLAIN, &words);
        if (i == 0)
            print_cause(terminal, report);
        mr_put_char(&terminal->out, '\n');
    }
    print_side_by_side(terminal, report);
    print_failures(terminal, contexts[0]->why);
    print_failures(terminal, contexts[1]->why);
    mr_put_char(&terminal->out, '\n');

    mr_buffer words = {0};
    mr_put_lead(&words, &report->comparison);
    mr_print_words(terminal, MR_PLAIN, &words);
    mr_put_outlook(&words, &report->comparison);
    mr_print_words(terminal, MR_PLAIN, &words);
}

void mr_print_job_report(mr_terminal *terminal, const mr_job_report *report)
{
    if (report->other) {
        print_comparison(terminal, report);
        return;
    }
    print_heading(terminal, report->contexts[0].why);
    print_cause(terminal, report);
    for (const mr_job_context *context = report->contexts;
         context < report->contexts + report->context_count; context++) {
        mr_put_char(&terminal->out, '\n');
        print_summary(terminal, context);
        mr_put_char(&terminal->out, '\n');
        print_terms(terminal, context->why, report->settings);
        print_failures(terminal, context->why);
    }
}
