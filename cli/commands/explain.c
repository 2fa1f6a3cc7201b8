#include "cli/commands/commands.h"
#include "cli/output/explain_table.h"
#include "cli/output/history_table.h"
#include "cli/queue_forecast.h"
#include "explain/array_id.h"
#include "explain/job_context.h"
#include "serve/history/reader.h"
#include "sources/slurm/sprio_output.h"

#include <math.h>

static void write_sprio(mr_buffer *out, const mr_job_report *report, const mr_rules *rules)
{
    mr_sprio_report sprio = {.rules = rules};
    for (size_t i = 0; i < report->context_count; i++)
        mr_sprio_add_row(&sprio, report->contexts[i].why);
    if (report->other)
        mr_sprio_add_row(&sprio, report->other->why);
    mr_sprio_finish(&sprio, out);
}

static void write_report(mr_terminal *terminal, mr_output_format format,
                         const mr_ranked_queue *queue, const mr_job_report *report)
{
    if (format == MR_AS_JSON) {
        mr_json_job_report(&terminal->out, report);
    } else if (format == MR_AS_CSV) {
        mr_csv_job_report(&terminal->out, report);
    } else if (format == MR_AS_SPRIO) {
        write_sprio(&terminal->out, report, mr_engine_rules(queue->engine));
    } else {
        mr_buffer words = {0};
        mr_print_job_report(terminal, report);
        if (report->history) {
            mr_put_char(&terminal->out, '\n');
            mr_print_history(terminal, report->history);
        }
        mr_put(&words, "Scored");
        mr_print_footer(terminal, &queue->pass, &words);
    }
}

/* Answers from the history alone, for a job that no longer waits or when there is no source. */
static mr_exit explain_past(const mr_arguments *arguments, mr_terminal *terminal)
{
    const char *path = arguments->values[MR_OPT_HISTORY_FILE],
               *other = arguments->values[MR_OPT_VS];
    mr_job_history job = {0}, versus = {0};
    mr_error err;
    bool failed = mr_history_read_job(path, arguments->operand, &job, &err) < 0 ||
                  (other && mr_history_read_job(path, other, &versus, &err) < 0);
    if (!failed && arguments->format == MR_AS_JSON)
        mr_json_job_history(&(mr_json_writer){.out = &terminal->out, .line_depth = 2}, NULL, &job,
                            other ? &versus : NULL);
    else if (!failed)
        mr_print_history_report(terminal, &job, other ? &versus : NULL);
    mr_job_history_clear(&job);
    mr_job_history_clear(&versus);
    return failed ? mr_bad_input(&err) : MR_EXIT_DONE;
}

static bool is_waiting(const mr_queue_snapshot *queue, const char *id)
{
    uint32_t slot = mr_find_job_or_task(&queue->jobs, id);
    return slot != MR_NONE && mr_is_pending(mr_jobs_state(&queue->jobs, slot));
}

/* A job that was just submitted has no history yet, or only that of an older job with its id. */
static int add_history(const char *path, mr_job_report *report, mr_job_history *history,
                       mr_error *err)
{
    const mr_job *job = report->contexts[0].why->job;
    if (mr_history_read_job(path, job->id, history, err) < 0 && err->code != MR_ENOENT)
        return -1;
    if (history->sample_count && history->submit == job->submit)
        report->history = history;
    else
        mr_say("%s has no record of job %s yet", path, job->id);
    return 0;
}

/* Returns NULL if there is no forecast, or no use for one. The breakdown is worth having without.
 */
static const mr_start_forecast *forecast_for(mr_queue_forecast *made, const mr_arguments *arguments,
                                             const mr_ranked_queue *queue)
{
    mr_error err;
    if (arguments->format > MR_AS_JSON || arguments->values[MR_OPT_NOW] ||
        mr_why_no_forecast(queue->source->spec.kind))
        return NULL;
    if (mr_forecast_queue(made, arguments, queue, &err) == 0)
        return &made->forecast;
    mr_say("there is no forecast: %s", err.text);
    return NULL;
}

static mr_exit explain(const mr_arguments *arguments, mr_terminal *terminal,
                       const mr_ranked_queue *queue)
{
    const char *partitions = arguments->values[MR_OPT_PARTITION];
    const char *versus = arguments->values[MR_OPT_VS];
    mr_queue_snapshot snapshot = {0};
    mr_queue_index index = {0};
    mr_job_query query = {.index = &index, .engine = queue->engine, .seconds = INFINITY};
    mr_job_report report = {0};
    mr_error err;
    const char *history_path = arguments->values[MR_OPT_HISTORY_FILE];
    mr_job_history history = {0};
    bool failed = mr_queue_snapshot_take(&snapshot, queue->engine, &err) < 0;
    if (!failed && history_path &&
        !(is_waiting(&snapshot, arguments->operand) &&
          (!versus || is_waiting(&snapshot, versus)))) {
        mr_queue_snapshot_clear(&snapshot);
        return explain_past(arguments, terminal);
    }
    failed = failed || mr_queue_index_init(&index, &snapshot, &err) < 0 ||
             mr_find_positions(&index, arguments->operand, partitions, &query.job, &err) < 0 ||
             (versus && mr_find_positions(&index, versus, partitions, &query.versus, &err) < 0);
    mr_queue_forecast made = {0};
    query.forecast = failed ? NULL : forecast_for(&made, arguments, queue);
    failed = failed || mr_job_report_fill(&report, &query, &err) < 0 ||
             (history_path && add_history(history_path, &report, &history, &err) < 0);
    if (!failed)
        write_report(terminal, arguments->format, queue, &report);
    mr_job_report_clear(&report);
    mr_job_history_clear(&history);
    mr_queue_forecast_clear(&made);
    mr_queue_index_clear(&index);
    mr_queue_snapshot_clear(&snapshot);
    return failed ? mr_bad_input(&err) : MR_EXIT_DONE;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    const char *const *values = arguments->values;
    if (values[MR_OPT_HISTORY_FILE] && arguments->format != MR_AS_TABLE &&
        arguments->format != MR_AS_JSON)
        return mr_usage_error(arguments->command, "--history goes with --format table or json");
    if (!values[MR_OPT_HISTORY_FILE] || values[MR_OPT_JOBS] || values[MR_OPT_SLURM_DIR] ||
        values[MR_OPT_SLURM])
        return mr_with_queue(arguments, terminal, explain);
    if (values[MR_OPT_CONFIG] || values[MR_OPT_NOW] || values[MR_OPT_PARTITION])
        return mr_usage_error(arguments->command,
                              "-c, --now and --partition cannot change the past: drop them, or "
                              "add a source");
    return explain_past(arguments, terminal);
}

const mr_command mr_explain_command = {
    .name = "explain",
    .synopsis = "ID (--jobs FILE | --slurm-dir DIR | --slurm) [OPTIONS]",
    .summary = "show why one job has its priority, or why another is ahead of it",
    .details = "Shows a waiting job's place in the queue, what holds it back, and each factor's\n"
               "input, value, weight, points and share. A Slurm job may be named as squeue\n"
               "prints it, such as 4711_3 or 4711+1. With --history it also tells of the past,\n"
               "and of jobs that have started. It then needs no source.",
    .operand = "a job id",
    .needs_operand = true,
    .options = MR_TAKES_SOURCE | MR_TAKES(PARTITION) | MR_TAKES(VS) | MR_TAKES(HISTORY_FILE) |
               MR_TAKES(FORMAT),
    .examples = {{"Why is job 43 waiting?", "43 --slurm-dir snapshot -c site.yaml"},
                 {"Why is job 44 ahead of it, or behind, and for how long?",
                  "43 --vs 44 --slurm-dir snapshot -c site.yaml"},
                 {"The same job tomorrow, in one of its partitions",
                  "43 --slurm-dir snapshot --now +1d --partition batch"}},
    .run = run,
};
