/* The results of `rank` and `explain`, as JSON and CSV. The writers take plain data and no engine,
 * so they serve a published copy as well. The layouts are in docs/reference/commands.md. */
#pragma once

#include "explain/job_history.h"
#include "explain/starts/wording.h"
#include "explain/summary.h"
#include "formats/io/json_writer.h"

typedef struct {
    mr_time now;
    double wall_seconds;
    double cpu_seconds;
    const mr_factor_status *factors;
    size_t factor_count;
} mr_pass_report;

typedef struct {
    const mr_settings *settings;
    mr_job_context *contexts; /* One for each of the job's partitions, the best first. */
    size_t context_count;
    const mr_job_context *other;    /* The row of another job, or NULL. */
    const mr_job_context *compared; /* The one of `contexts` that `other` is compared with. */
    mr_comparison comparison;
    const mr_job_history *history;     /* The job's past, or NULL. */
    const mr_start_forecast *forecast; /* These two are NULL if no forecast has the job. */
    const mr_job_start *start;
    mr_audience audience;
    void *storage; /* Holds the explanations that the contexts point to. */
} mr_job_report;

/* "native" or "interpreted". */
static inline const char *mr_mode_name(bool native)
{
    return native ? "native" : "interpreted";
}

/* ---- JSON ---------------------------------------------------------------------------------- */

void mr_json_pass(mr_json_writer *json, const char *key, const mr_pass_report *pass);

/* A ranking is a beginning, any number of rows, and an end. `total` may exceed the rows. */
mr_json_writer mr_json_begin_ranking(mr_buffer *out, const mr_pass_report *pass, size_t total);
void mr_json_ranking_row(mr_json_writer *json, const mr_row *row, const mr_explanation *why);
void mr_json_end_ranking(mr_json_writer *json);

void mr_json_job_report(mr_buffer *out, const mr_job_report *report);

/* ---- CSV ----------------------------------------------------------------------------------- */

/* With `has_queues`, for a queue tree, each line ends with the column `queue`. */
void mr_csv_ranking_header(mr_buffer *out, const mr_pass_report *pass, bool has_queues);
void mr_csv_ranking_row(mr_buffer *out, const mr_row *row, const mr_explanation *why,
                        bool has_queues);

/* One line for each term of each row. */
void mr_csv_job_report(mr_buffer *out, const mr_job_report *report);
