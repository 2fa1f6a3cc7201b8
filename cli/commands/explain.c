#include "cli/commands/commands.h"
#include "cli/ranked_queue.h"
#include "cli/tables/explain_table.h"
#include "explain/array_id.h"
#include "explain/job_context.h"
#include "explain/overtake.h"
#include "sources/slurm/sprio_output.h"

#include <math.h>
#include <stdlib.h>

static int inquire(mr_engine *engine, const char *name, const char *partitions, mr_inquiry *inquiry,
                   mr_error *err)
{
    char *id = mr_resolve_array_id(engine, name, err);
    int result = id ? mr_inquire(engine, id, partitions, inquiry, err) : -1;
    free(id);
    return result;
}

static void write_sprio(mr_buffer *out, const mr_job_report *report, const mr_rules *rules)
{
    mr_sprio_report sprio = {.rules = rules};
    for (size_t i = 0; i < report->place_count; i++)
        mr_sprio_add_row(&sprio, report->places[i].why);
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
    mr_inquiry job = {0}, other = {0};
    mr_error err;
    bool failed = inquire(queue->engine, arguments->operand, partitions, &job, &err) < 0;
    mr_job_report report = {
        .settings = queue->settings, .places = job.places, .place_count = job.count};
    if (!failed && versus)
        failed = inquire(queue->engine, versus, partitions, &other, &err) < 0 ||
                 mr_compare_with(queue->engine, &report, other.places, INFINITY, &err) < 0;
    if (!failed)
        write_report(terminal, arguments->format, queue, &report);
    mr_clear_inquiry(&job);
    mr_clear_inquiry(&other);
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
               "input, value, weight, points and share. A task of a Slurm array may be named as\n"
               "squeue prints it, such as 4711_3.",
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
