#include "cli/commands/commands.h"
#include "cli/output/starts_table.h"
#include "cli/queue_forecast.h"
#include "explain/starts/change.h"

static mr_starts_query query_of(const mr_arguments *arguments)
{
    return (mr_starts_query){.users = arguments->values[MR_OPT_USER],
                             .ids = arguments->operand,
                             .limit = arguments->top,
                             .change = arguments->values[MR_OPT_TRY],
                             .wants_suggestions = arguments->operand != NULL};
}

static void print_heading(mr_terminal *terminal, const mr_start_forecast *forecast,
                          const mr_job_start *start, const char *change)
{
    const mr_job *job = mr_job_of(forecast, start);
    mr_buffer words = {0};
    if (strcmp(start->id, MR_NEW_JOB_ID) == 0)
        mr_put(&words, "A new job");
    else
        mr_put_format(&words, "Job %s", start->id);
    mr_put_format(&words, " of user %s", job->user);
    if (change)
        mr_put_format(&words, ", with %s", change);
    mr_print_words(terminal, MR_PLAIN, &words);
}

static int print_job(mr_terminal *terminal, const mr_start_forecast *forecast,
                     const mr_job_start *job, mr_error *err)
{
    mr_suggestions found;
    if (mr_find_suggestions(&found, forecast, job, (mr_forecast_pace){0}, err) < 0)
        return -1;
    print_heading(terminal, forecast, job, NULL);
    mr_print_cause_and_start(terminal, forecast, job);
    for (const mr_tested_change *item = found.items; item < found.items + found.count; item++) {
        mr_buffer words = {0};
        mr_put(&terminal->out, item == found.items ? "\n" : "");
        mr_put_suggestion(&words, forecast, job, item);
        mr_print_words(terminal, MR_GOOD, &words);
        mr_put(&terminal->out, "  ");
        mr_put_change_command(&words, forecast, job, &item->change);
        mr_print_words(terminal, MR_PLAIN, &words);
    }
    return 0;
}

static int print_trial(mr_terminal *terminal, const mr_start_forecast *forecast,
                       const mr_job_start *job, const char *text, mr_error *err)
{
    mr_trial_change change;
    mr_trial trial = {0};
    bool failed =
        mr_parse_job_change(text, &change, err) < 0 ||
        mr_run_trial(&trial, forecast, job, &change, mr_forecast_options_defaults(), err) < 0;
    if (!failed) {
        print_heading(terminal, &trial.forecast, trial.forecast.starts, text);
        mr_print_cause_and_start(terminal, &trial.forecast, trial.forecast.starts);
    }
    if (!failed && job) {
        mr_put(&terminal->out, "\nAs it is now\n");
        mr_print_cause_and_start(terminal, forecast, job);
    }
    mr_trial_clear(&trial);
    return failed ? -1 : 0;
}

static int answer(const mr_arguments *arguments, mr_terminal *terminal,
                  const mr_start_forecast *forecast, mr_error *err)
{
    mr_starts_query query = query_of(arguments);
    if (arguments->format == MR_AS_JSON)
        return mr_json_starts(&terminal->out, forecast, &query, (mr_forecast_pace){0}, err);
    const mr_job_start *job = NULL;
    if (query.ids && !(job = mr_require_start(forecast, query.ids, err)))
        return -1;
    if (query.change ? print_trial(terminal, forecast, job, query.change, err) < 0
                     : job && print_job(terminal, forecast, job, err) < 0)
        return -1;
    if (!query.change && !job && !mr_print_starts(terminal, forecast, &query) && query.users)
        mr_note_no_match(arguments, "waiting");
    mr_put_char(&terminal->out, '\n');
    mr_print_forecast_notes(terminal, forecast);
    return 0;
}

static mr_exit when(const mr_arguments *arguments, mr_terminal *terminal,
                    const mr_ranked_queue *queue)
{
    const char *obstacle = mr_why_no_forecast(queue->source->spec.kind);
    if (obstacle) {
        mr_starts_query query = query_of(arguments);
        if (arguments->format == MR_AS_JSON)
            mr_json_starts_unknown(&terminal->out, queue->engine, queue->pass.now, obstacle,
                                   &query);
        else
            mr_print_wrapped(terminal, MR_PLAIN, 0, obstacle);
        return MR_EXIT_DONE;
    }
    mr_queue_forecast made = {0};
    mr_error err;
    bool failed = mr_forecast_queue(&made, arguments, queue, &err) < 0 ||
                  answer(arguments, terminal, &made.forecast, &err) < 0;
    mr_queue_forecast_clear(&made);
    return failed ? mr_bad_input(&err) : MR_EXIT_DONE;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    const char *text = arguments->values[MR_OPT_TRY];
    mr_trial_change change;
    mr_error err;
    if (text && mr_parse_job_change(text, &change, &err) < 0)
        return mr_usage_error(arguments->command, "--try: %s", err.text);
    if (arguments->values[MR_OPT_USER] && (text || arguments->operand))
        return mr_usage_error(arguments->command,
                              "--user chooses among all jobs: drop it, or give --try user=NAME");
    return mr_with_queue(arguments, terminal, when);
}

const mr_command mr_when_command = {
    .name = "when",
    .synopsis = "[ID] (--slurm-dir DIR | --slurm) [OPTIONS]",
    .summary = "forecast when waiting jobs start, and say what keeps each waiting",
    .details = "Shows each waiting job's expected start, a range that holds four real starts in\n"
               "five, Slurm's own estimate, and the cause of the wait. For one job it also\n"
               "suggests changes that made it start sooner in a model of the scheduler.",
    .operand = "a job id",
    .options = (MR_TAKES_SOURCE & ~MR_TAKES(NOW)) | MR_TAKES(TOP) | MR_TAKES(USER) | MR_TAKES(TRY) |
               MR_TAKES(FORMAT),
    .formats = "table or json",
    .examples = {{"When do the waiting jobs start?", "--slurm-dir snapshot"},
                 {"When does job 43 start, and what would help?", "43 --slurm-dir snapshot"},
                 {"The same job with a shorter time limit",
                  "43 --slurm-dir snapshot --try time_limit=2h"},
                 {"A job that has not been submitted",
                  "--slurm-dir snapshot --try user=alice,nodes=4,time_limit=2h"}},
    .run = run,
};
