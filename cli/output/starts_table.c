#include "cli/output/starts_table.h"

#include "cli/output/grid.h"
#include "explain/starts/cause.h"

typedef struct {
    mr_terminal *terminal;
    const mr_start_forecast *forecast;
    size_t limit;
    size_t total;
    mr_column *id, *user, *expected, *early, *late, *slurm, *code, *text;
} table;

static void add_time(const table *t, mr_column *column, mr_style style, mr_time time)
{
    mr_add_cell(column, style,
                time == MR_NEVER ? NULL : mr_format_estimate(time, t->forecast->input.now).text);
}

static void add_row(void *data, const mr_job_start *job)
{
    table *t = data;
    if (t->total++ >= t->limit)
        return;
    mr_buffer words = {0};
    mr_put_cause(&words, t->forecast, job, &(mr_audience){0});
    mr_add_cell(t->id, MR_PLAIN, job->id);
    mr_add_cell(t->user, MR_PLAIN, mr_job_of(t->forecast, job)->user);
    add_time(t, t->expected, MR_STRONG, job->start.expected);
    add_time(t, t->early, MR_PLAIN, job->start.early);
    add_time(t, t->late, MR_PLAIN, job->start.late);
    add_time(t, t->slurm, MR_FAINT, t->forecast->input.notes[job->job].slurm_start);
    mr_add_cell(t->code, job->cause.code == MR_CAUSE_NEVER ? MR_BAD : MR_PLAIN,
                mr_cause_name(job->cause.code));
    mr_add_cell(t->text, MR_PLAIN, mr_buffer_text(&words));
    mr_buffer_finish_scratch(&t->terminal->out, &words);
}

size_t mr_print_starts(mr_terminal *terminal, const mr_start_forecast *forecast,
                       const mr_starts_query *query)
{
    mr_grid grid = {0};
    table t = {terminal, forecast, .limit = query->limit};
    t.id = mr_add_column(&grid, "ID", 0);
    t.user = mr_add_column(&grid, "USER", 8);
    t.expected = mr_add_column(&grid, "START", 0);
    t.early = mr_add_column(&grid, "EARLY", 0);
    t.late = mr_add_column(&grid, "LATE", 0);
    t.slurm = mr_add_column(&grid, "SLURM", 0);
    t.code = mr_add_column(&grid, "CAUSE", 14);
    t.text = mr_add_column(&grid, "WHY", 30);
    t.text->spare = 2;
    t.slurm->spare = 1;
    mr_each_start(forecast, query, add_row, &t);
    mr_print_grid(&grid, terminal);
    return t.total;
}

void mr_print_cause_and_start(mr_terminal *terminal, const mr_start_forecast *forecast,
                              const mr_job_start *job)
{
    mr_time now = forecast->input.now, slurm = forecast->input.notes[job->job].slurm_start;
    mr_buffer words = {0};
    mr_put_cause(&words, forecast, job, &(mr_audience){0});
    mr_print_words(terminal, MR_STRONG, &words);
    mr_put_start(&words, forecast, job);
    if (slurm != MR_NEVER)
        mr_put_format(&words, " Slurm's own estimate is %s.", mr_format_moment(slurm, now).text);
    mr_print_words(terminal, MR_PLAIN, &words);
}

static void print_note(void *terminal, const char *note)
{
    mr_print_wrapped(terminal, MR_CAUTION, 0, note);
}

void mr_print_forecast_notes(mr_terminal *terminal, const mr_start_forecast *forecast)
{
    mr_buffer words = {0};
    mr_each_forecast_note(forecast, &(mr_audience){0}, print_note, terminal);
    mr_put_format(&words, "Forecast at %s, from %zu run%s and %zu ended job%s",
                  mr_format_time(forecast->input.now).text, forecast->runs,
                  mr_plural((int64_t)forecast->runs), forecast->history_jobs,
                  mr_plural((int64_t)forecast->history_jobs));
    mr_print_words(terminal, MR_FAINT, &words);
}
