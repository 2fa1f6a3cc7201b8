#include "explain/report.h"

#include "explain/pending_reason.h"
#include "formats/io/csv_writer.h"

/* A column for each site factor comes between these columns and `errors_column`. */
static const char *const leading_columns[] = {"rank",       "partition_rank",
                                              "id",         "partition",
                                              "user",       "account",
                                              "qos",        "name",
                                              "state",      "reason",
                                              "tier",       "priority",
                                              "wait",       "age",
                                              "assoc",      "fairshare",
                                              "job_size",   "partition_factor",
                                              "qos_factor", "tres",
                                              "site",       "nice",
                                              "manual"};
static const char *const errors_column = "errors";
static const char *const queue_column = "queue";

static const char *const term_columns[] = {"id",    "partition", "factor", "kind",
                                           "input", "value",     "weight", "points",
                                           "share", "shadow",    "error"};

static void write_buffer(mr_csv_writer *csv, mr_buffer *text)
{
    mr_csv_text(csv, mr_buffer_text(text));
    mr_buffer_finish_scratch(csv->out, text);
}

static bool is_builtin_column(const char *name, bool has_queues)
{
    for (size_t i = 0; i < MR_COUNT(leading_columns); i++) {
        if (strcmp(name, leading_columns[i]) == 0)
            return true;
    }
    return strcmp(name, errors_column) == 0 || (has_queues && strcmp(name, queue_column) == 0);
}

void mr_csv_ranking_header(mr_buffer *out, const mr_pass_report *pass, bool has_queues)
{
    mr_csv_writer csv = {.out = out};
    mr_csv_strings(&csv, leading_columns, MR_COUNT(leading_columns));
    for (size_t i = 0; i < pass->factor_count; i++) {
        const char *name = pass->factors[i].name;
        mr_buffer text = {0};
        mr_put_format(&text, "%s%s", is_builtin_column(name, has_queues) ? "site:" : "", name);
        write_buffer(&csv, &text);
    }
    mr_csv_text(&csv, errors_column);
    if (has_queues)
        mr_csv_text(&csv, queue_column);
    mr_csv_end_row(&csv);
}

static void write_rank(mr_csv_writer *csv, size_t rank)
{
    if (rank)
        mr_csv_integer(csv, (int64_t)rank);
    else
        mr_csv_text(csv, NULL);
}

static void write_site_parts(mr_csv_writer *csv, const mr_explanation *why)
{
    mr_buffer errors = {0};
    for (size_t i = 0; i < why->site_part_count; i++) {
        const mr_site_part *part = why->site_parts[i];
        mr_csv_integer(csv, part->points);
        if (part->error)
            mr_put_format(&errors, "%s%s: %s", errors.length ? "; " : "", part->name, part->error);
    }
    write_buffer(csv, &errors);
}

void mr_csv_ranking_row(mr_buffer *out, const mr_row *row, const mr_explanation *why,
                        bool has_queues)
{
    const mr_job *job = why->job;
    const char *strings[] = {job->id,
                             why->partition,
                             job->user,
                             job->account,
                             job->qos,
                             job->name,
                             mr_state_name(row->state),
                             mr_pending_reason(job)};
    mr_csv_writer csv = {.out = out};
    write_rank(&csv, row->rank);
    write_rank(&csv, row->partition_rank);
    mr_csv_strings(&csv, strings, MR_COUNT(strings));
    mr_csv_integer(&csv, row->tier);
    mr_csv_integer(&csv, row->priority);
    mr_csv_integer(&csv, why->wait);
    for (mr_builtin factor = 0; factor < MR_BUILTIN_COUNT; factor++)
        mr_csv_number(&csv, why->parts[factor].points);
    mr_csv_integer(&csv, why->site);
    mr_csv_integer(&csv, job->nice);
    mr_csv_integer(&csv, job->manual);
    write_site_parts(&csv, why);
    if (has_queues)
        mr_csv_text(&csv, job->queue);
    mr_csv_end_row(&csv);
}

static void write_terms(mr_csv_writer *csv, const mr_explanation *why, const mr_settings *settings)
{
    mr_terms terms;
    mr_list_terms(why, &terms);
    for (size_t i = 0; i < terms.count; i++) {
        const mr_term *term = &terms.items[i];
        mr_buffer text = {0};
        mr_put_term_input(&text, why, settings, &terms, i);
        mr_csv_text(csv, why->job->id);
        mr_csv_text(csv, why->partition);
        mr_csv_text(csv, term->name);
        mr_csv_text(csv, mr_term_kind_name(term->kind));
        write_buffer(csv, &text);
        mr_csv_number(csv, term->value);
        mr_csv_number(csv, term->weight);
        mr_csv_number(csv, term->points);
        mr_csv_number(csv, term->share);
        mr_csv_text(csv, term->shadow ? "true" : "false");
        mr_csv_text(csv, term->error);
        mr_csv_end_row(csv);
    }
}

void mr_csv_job_report(mr_buffer *out, const mr_job_report *report)
{
    mr_csv_writer csv = {.out = out};
    mr_csv_strings(&csv, term_columns, MR_COUNT(term_columns));
    mr_csv_end_row(&csv);
    for (size_t i = 0; i < report->context_count; i++)
        write_terms(&csv, report->contexts[i].why, report->settings);
    if (report->other)
        write_terms(&csv, report->other->why, report->settings);
}
