#include "cli/commands/commands.h"
#include "cli/output/explain_table.h"
#include "cli/ranked_queue.h"
#include "explain/job_context.h"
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
        mr_put(&words, "Scored");
        mr_print_footer(terminal, &queue->pass, &words);
    }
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
    bool failed =
        mr_queue_snapshot_take(&snapshot, queue->engine, &err) < 0 ||
        mr_find_positions(&snapshot, arguments->operand, partitions, &query.job, &err) < 0 ||
        (versus && mr_find_positions(&snapshot, versus, partitions, &query.versus, &err) < 0) ||
        mr_queue_index_build(&index, &snapshot, &err) < 0 ||
        mr_job_report_fill(&report, &query, &err) < 0;
    if (!failed)
        write_report(terminal, arguments->format, queue, &report);
    mr_job_report_clear(&report);
    mr_queue_index_clear(&index);
    mr_queue_snapshot_clear(&snapshot);
    return failed ? mr_bad_input(&err) : MR_EXIT_DONE;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    return mr_with_queue(arguments, terminal, explain);
}

const mr_command mr_explain_command = {
    .name = "explain",
    .synopsis = "ID (--jobs FILE | --slurm-dir DIR | --slurm) [OPTIONS]",
    .summary = "show why one job has its priority, or why another is ahead of it",
    .details = "Shows a waiting job's place in the queue, what holds it back, and each factor's\n"
               "input, value, weight, points and share. A Slurm job may be named as squeue prints\n"
               "it, such as 4711_3 or 4711+1.",
    .operand = "a job id",
    .needs_operand = true,
    .options = MR_TAKES_SOURCE | MR_TAKES(PARTITION) | MR_TAKES(VS) | MR_TAKES(FORMAT),
    .examples = {{"Why is job 43 waiting?", "43 --slurm-dir snapshot -c site.yaml"},
                 {"Why is job 44 ahead of it, or behind, and for how long?",
                  "43 --vs 44 --slurm-dir snapshot -c site.yaml"},
                 {"The same job tomorrow, in one of its partitions",
                  "43 --slurm-dir snapshot --now +1d --partition batch"}},
    .run = run,
};
