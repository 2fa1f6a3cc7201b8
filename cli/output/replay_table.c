#include "cli/output/replay_table.h"

#include "cli/output/grid.h"
#include "formats/values/units.h"
#include "replay/verdicts.h"

#include <inttypes.h>

enum {
    CLASS,
    RUN,
    JOBS,
    MEAN,
    MEDIAN,
    P95,
    LONGEST,
    SLOWDOWN,
    UTILIZATION,
    GPUS,
    MEMORY,
    PREEMPTED,
    LOST_CPU,
    LOST_GPU,
    COLUMN_COUNT
};

static const struct {
    const char *title;
    const char *short_title;
    size_t shortest;
    unsigned spare;
} columns[COLUMN_COUNT] = {
    [CLASS] = {"", NULL, 10, 0},
    [RUN] = {"RUN", NULL, 12, 0},
    [JOBS] = {"JOBS", NULL, 0, 4},
    [MEAN] = {"MEAN WAIT", "MEAN", 0, 0},
    [MEDIAN] = {"MEDIAN", NULL, 0, 3},
    [P95] = {"95TH", NULL, 0, 1},
    [LONGEST] = {"LONGEST", NULL, 0, 0},
    [SLOWDOWN] = {"SLOWDOWN", NULL, 0, 0},
    [UTILIZATION] = {"USED", NULL, 0, 2},
    [GPUS] = {"GPUS", NULL, 0, 2},
    [MEMORY] = {"MEMORY", "MEM", 0, 5},
    [PREEMPTED] = {"PREEMPTED", NULL, 0, 6},
    [LOST_CPU] = {"LOST CPU-H", NULL, 0, 2},
    [LOST_GPU] = {"LOST GPU-H", NULL, 0, 6},
};

static const char *const facet_titles[MR_FACET_COUNT] = {"SIZE",    "TIME LIMIT", "USER",
                                                         "ACCOUNT", "PARTITION",  "QOS"};

/* The rows of one class, or with MR_FACET_COUNT those of all jobs. */
typedef struct {
    const mr_replay_results *all;
    mr_facet facet;
    size_t index;
} row_group;

static const mr_measures *measures_of(const row_group *group, size_t schedule)
{
    const mr_run_result *result = &group->all->results[schedule];
    return group->facet == MR_FACET_COUNT
               ? &result->overall
               : &result->by[group->facet].classes[group->index].measures;
}

/* The columns from MEAN on are in the order of mr_metric. */
static mr_metric metric_in(size_t column)
{
    return (mr_metric)(column - MEAN);
}

/* Compares only the replays: the recorded schedule had other rules. */
static bool is_lowest(const row_group *group, const mr_measures *measures, mr_metric metric)
{
    bool beats_one = false;
    for (size_t i = group->all->has_recorded; i < group->all->count; i++) {
        int way = mr_sure_direction(measures_of(group, i), measures, metric);
        if (way > 0)
            return false;
        beats_one |= way < 0;
    }
    return beats_one;
}

/* Adds the lowest or the highest value of each measure over the runs. */
static void add_range_row(mr_grid *grid, const char *label, const double *values)
{
    mr_add_cell(&grid->columns[CLASS], MR_PLAIN, MR_BLANK_CELL);
    mr_add_cell(&grid->columns[RUN], MR_FAINT, label);
    mr_add_cell(&grid->columns[JOBS], MR_FAINT, MR_BLANK_CELL);
    for (size_t column = MEAN; column < COLUMN_COUNT; column++)
        mr_add_cell(&grid->columns[column], MR_FAINT,
                    mr_format_metric(metric_in(column), values[column - MEAN]).text);
}

static void add_rows(mr_grid *grid, const row_group *group, const char *name)
{
    const mr_replay_results *all = group->all;
    for (size_t i = 0; i < all->count; i++) {
        const mr_measures *measures = measures_of(group, i);
        bool is_replay = i >= all->has_recorded;
        mr_style style = is_replay ? MR_PLAIN : MR_FAINT;
        mr_add_cell(&grid->columns[CLASS], MR_PLAIN, i ? MR_BLANK_CELL : name);
        mr_add_cell(&grid->columns[RUN], all->results[i].failure ? MR_BAD : style,
                    mr_short_label(all, i));
        mr_add_cell(&grid->columns[JOBS], style, mr_format_integer((int64_t)measures->jobs).text);
        for (size_t column = MEAN; column < COLUMN_COUNT; column++) {
            mr_metric metric = metric_in(column);
            double value = mr_metric_value(measures, metric);
            bool is_best = is_replay && column < UTILIZATION && is_lowest(group, measures, metric);
            mr_add_cell(&grid->columns[column], is_best ? MR_GOOD : style,
                        measures->jobs ? mr_format_metric(metric, value).text : NULL);
        }
        if (measures->runs > 1 && measures->jobs) {
            add_range_row(grid, "  lowest", measures->low);
            add_range_row(grid, "  highest", measures->high);
        }
    }
}

/* The model's own columns appear only if some schedule has something to show in them. */
static bool is_shown(const mr_replay_results *all, size_t column)
{
    bool has_values = false;
    for (size_t i = 0; column > UTILIZATION && all->is_on_cluster && i < all->count; i++)
        has_values |= mr_metric_value(&all->results[i].overall, metric_in(column)) > 0;
    return column <= UTILIZATION || has_values;
}

/* Without a title for classes, it has no column for them. */
static void begin_grid(mr_grid *grid, const mr_replay_results *all, const char *class_title)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        const char *title = i == CLASS && class_title ? class_title : columns[i].title;
        mr_column *column = mr_add_column(grid, title, columns[i].shortest);
        column->short_title = columns[i].short_title;
        column->spare = columns[i].spare;
        column->omitted = !*title || !is_shown(all, i);
    }
}

static void print_breakdown(mr_terminal *terminal, const mr_replay_results *all, mr_facet facet,
                            size_t top)
{
    const mr_breakdown *breakdown = &all->results[0].by[facet];
    mr_grid grid = {0};
    begin_grid(&grid, all, facet_titles[facet]);
    for (size_t i = 0; i < MR_MIN(breakdown->count, top); i++)
        add_rows(&grid, &(row_group){all, facet, i}, breakdown->classes[i].name);
    mr_put_char(&terminal->out, '\n');
    mr_print_grid(&grid, terminal);
    if (breakdown->count > top) {
        mr_buffer words = {0};
        mr_put_format(&words, "and %zu more", breakdown->count - top);
        mr_print_words(terminal, MR_FAINT, &words);
    }
}

static void print_heading(mr_terminal *terminal, const mr_replay_results *all)
{
    const mr_job_log *log = all->log;
    mr_buffer words = {0};
    mr_put_format(&words, "%s: %zu job%s on %" PRId64 " CPU%s, %.10s to %.10s; ", all->log_name,
                  log->count, log->count == 1 ? "" : "s", log->cpus, log->cpus == 1 ? "" : "s",
                  mr_format_time(log->jobs[0].submit).text,
                  mr_format_time(log->jobs[log->count - 1].submit).text);
    if (all->is_on_cluster)
        mr_put(&words, "the model of Slurm");
    else
        mr_put_format(&words, "%s backfilling",
                      all->settings->backfill == MR_BACKFILL_EASY ? "EASY" : "no");
    if (all->settings->every)
        mr_put_format(&words, "; rescored every %s", mr_format_duration(all->settings->every).text);
    mr_print_words(terminal, MR_PLAIN, &words);
    if (all->is_on_cluster) {
        mr_put_fidelity(&words, all);
        mr_print_words(terminal, MR_STRONG, &words);
    }
    if (log->is_generated)
        mr_print_wrapped(terminal, MR_CAUTION, 0,
                         "This log is generated: no machine ran its jobs.");
    mr_put_char(&terminal->out, '\n');
}

static void print_verdicts(mr_terminal *terminal, const mr_replay_results *all)
{
    for (size_t i = (size_t)all->has_recorded + 1; i < all->count; i++) {
        mr_buffer words = {0};
        mr_put_format(&words, "%s: ", mr_short_label(all, i));
        mr_put_certainty(&words, all, i);
        mr_put_char(&terminal->out, '\n');
        mr_print_words(terminal, MR_PLAIN, &words);
    }
}

void mr_print_replays(mr_terminal *terminal, const mr_replay_results *all, size_t top)
{
    print_heading(terminal, all);
    mr_grid grid = {0};
    begin_grid(&grid, all, NULL);
    add_rows(&grid, &(row_group){all, MR_FACET_COUNT, 0}, NULL);
    mr_print_grid(&grid, terminal);
    for (mr_facet facet = 0; facet < MR_FACET_COUNT; facet++) {
        if (all->facets >> facet & 1)
            print_breakdown(terminal, all, facet, top);
    }
    if (all->is_on_cluster) {
        print_verdicts(terminal, all);
    } else if (all->has_recorded) {
        mr_put_char(&terminal->out, '\n');
        mr_print_wrapped(terminal, MR_FAINT, 0,
                         "Recorded waits include limits and outages that a replay leaves out.");
    }
}
