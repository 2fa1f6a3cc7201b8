#include "cli/output/history_table.h"

#include "cli/output/grid.h"
#include "formats/values/units.h"

static void add_time(mr_column *column, mr_time time)
{
    mr_short_text minute = mr_format_time(time);
    minute.text[strlen("2024-03-01")] = ' ';
    minute.text[strlen("2024-03-01T12:00")] = '\0';
    mr_add_cell(column, MR_PLAIN, time ? minute.text : NULL);
    column->omitted &= !time;
}

static void add_number(mr_column *column, bool is_known, int64_t number)
{
    mr_add_cell(column, MR_PLAIN, is_known ? mr_format_integer(number).text : NULL);
}

static void print_samples(mr_terminal *terminal, const mr_job_history *job)
{
    mr_grid grid = {0};
    mr_column *time = mr_add_column(&grid, "TIME", 16);
    mr_column *state = mr_add_column(&grid, "STATE", 7);
    mr_column *rank = mr_add_column(&grid, "RANK", 0);
    mr_column *partition_rank = mr_add_column(&grid, "IN PARTITION", 0);
    mr_column *priority = mr_add_column(&grid, "PRIORITY", 0);
    mr_column *cause = mr_add_column(&grid, "CAUSE", 10);
    mr_column *expected = mr_add_column(&grid, "EXPECTED START", 16);
    rank->spare = 2;
    cause->omitted = expected->omitted = true;
    for (size_t i = 0; i < job->sample_count; i++) {
        const mr_history_sample *sample = &job->samples[i];
        add_time(time, sample->time);
        mr_add_cell(state, MR_PLAIN, mr_state_name(sample->state));
        add_number(rank, sample->rank != 0, sample->rank);
        add_number(partition_rank, sample->rank != 0, sample->partition_rank);
        add_number(priority, sample->state != MR_RUNNING, sample->priority);
        mr_add_cell(cause, MR_PLAIN, *sample->cause ? sample->cause : sample->reason);
        cause->omitted &= !*sample->cause && !*sample->reason;
        add_time(expected, sample->forecast.expected);
    }
    mr_print_grid(&grid, terminal);
}

void mr_print_history(mr_terminal *terminal, const mr_job_history *job)
{
    mr_buffer words = {0};
    mr_put_history_summary(&words, job);
    mr_print_words(terminal, MR_PLAIN, &words);
    mr_put_char(&terminal->out, '\n');
    print_samples(terminal, job);
}

static void print_named(mr_terminal *terminal, const mr_job_history *job)
{
    mr_buffer words = {0};
    mr_put_format(&words, "Job %s", job->id);
    if (*job->name)
        mr_put_format(&words, " (%s)", job->name);
    if (*job->user)
        mr_put_format(&words, ", user %s", job->user);
    mr_print_words(terminal, MR_STRONG, &words);
    mr_print_history(terminal, job);
    mr_put_char(&terminal->out, '\n');
}

void mr_print_history_report(mr_terminal *terminal, const mr_job_history *job,
                             const mr_job_history *versus)
{
    mr_buffer words = {0};
    if (versus) {
        mr_put_start_order(&words, job, versus, &(const mr_job_history *){NULL});
        mr_print_words(terminal, MR_PLAIN, &words);
        mr_put_char(&terminal->out, '\n');
    }
    print_named(terminal, job);
    if (versus)
        print_named(terminal, versus);
    mr_put_format(&words, "The history reaches to %s.", mr_format_time(job->now).text);
    mr_print_words(terminal, MR_FAINT, &words);
}
