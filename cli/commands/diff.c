#include "cli/commands/commands.h"
#include "cli/output/grid.h"
#include "cli/ranked_queue.h"
#include "explain/rank_diff.h"

#include <math.h>

enum { USUAL_TOP = 5 };

static void add_number(mr_column *column, mr_style style, const char *sign, int decimals,
                       double value)
{
    char text[48];
    snprintf(text, sizeof text, "%s%.*f", sign, decimals, value);
    mr_add_cell(column, style, text);
}

static void print_factors(mr_terminal *terminal, const mr_rank_diff *diff)
{
    mr_grid grid = {0};
    mr_column *name = mr_add_column(&grid, "FACTOR", 12), *change = mr_add_column(&grid, "IS", 7);
    mr_column *rows = mr_add_column(&grid, "ROWS", 0),
              *mean = mr_add_column(&grid, "MEAN POINTS", 0);
    for (size_t i = 0; i < diff->factor_count; i++) {
        const mr_factor_change *factor = &diff->factors[i];
        mr_add_cell(name, MR_PLAIN, factor->name);
        mr_add_cell(change, MR_PLAIN, mr_factor_change_name(factor));
        mr_add_points(rows, MR_PLAIN, "", (double)factor->rows);
        add_number(mean, MR_PLAIN, factor->mean_change > 0 ? "+" : "",
                   fabs(factor->mean_change) < 10, factor->mean_change);
    }
    mr_put_char(&terminal->out, '\n');
    mr_print_grid(&grid, terminal);
}

enum {
    NAME,
    PARTITION,
    USER,
    ACCOUNT,
    ROWS,
    ROSE,
    FELL,
    OLD,
    NEW,
    MOVE,
    OLD_PRIORITY,
    NEW_PRIORITY,
    CAUSE
};

static void add_columns(mr_grid *grid, mr_rank_change_kind kind)
{
    static const char *const nouns[MR_CHANGE_KINDS] = {"ID", "USER", "ACCOUNT"};
    static const struct {
        const char *title;
        const char *short_title;
        size_t shortest;
        unsigned spare;
    } columns[] = {
        {"", NULL, 12, 0},       {"PARTITION", "PART", 8, 1}, {"USER", NULL, 8, 1},
        {"ACCOUNT", NULL, 8, 4}, {"ROWS", NULL, 0, 1},        {"ROSE", NULL, 0, 2},
        {"FELL", NULL, 0, 2},    {"OLD RANK", "OLD", 0, 0},   {"NEW RANK", "NEW", 0, 0},
        {"MOVE", NULL, 0, 0},    {"OLD PRIO", NULL, 0, 3},    {"NEW PRIO", NULL, 0, 3},
        {"CAUSE", NULL, 12, 0},
    };
    for (size_t i = 0; i < MR_COUNT(columns); i++) {
        mr_column *column =
            mr_add_column(grid, i == NAME ? nouns[kind] : columns[i].title, columns[i].shortest);
        column->short_title = columns[i].short_title;
        column->spare = columns[i].spare;
        /* A column of text is shown again as soon as a cell is not empty. */
        column->omitted = (i >= PARTITION && i <= ACCOUNT) ||
                          (kind == MR_JOB_CHANGES ? i >= ROWS && i <= FELL
                                                  : i == OLD_PRIORITY || i == NEW_PRIORITY);
    }
}

static void add_move(mr_column *columns, const mr_rank_change *change, int decimals)
{
    const char *texts[] = {change->name, change->partition, change->user, change->account};
    const size_t counts[] = {change->rows, change->rose, change->fell};
    double gained = mr_places_gained(change);
    for (size_t i = 0; i < MR_COUNT(texts); i++) {
        mr_add_cell(&columns[NAME + i], MR_PLAIN, texts[i]);
        columns[NAME + i].omitted &= !*mr_or_empty(texts[i]);
    }
    for (size_t i = 0; i < MR_COUNT(counts); i++)
        mr_add_points(&columns[ROWS + i], MR_PLAIN, "", (double)counts[i]);
    add_number(&columns[OLD], MR_PLAIN, "", decimals, change->old_rank);
    add_number(&columns[NEW], MR_PLAIN, "", decimals, change->new_rank);
    add_number(&columns[MOVE], gained > 0 ? MR_GOOD : MR_BAD, gained > 0 ? "+" : "", decimals,
               gained);
    mr_add_points(&columns[OLD_PRIORITY], MR_PLAIN, "", change->old_priority);
    mr_add_points(&columns[NEW_PRIORITY], MR_PLAIN, "", change->new_priority);
    mr_add_cell(&columns[CAUSE], MR_PLAIN, change->cause);
}

static void print_list(mr_terminal *terminal, const mr_rank_change_list *list,
                       mr_rank_change_kind kind, size_t top)
{
    static const char *const titles[MR_CHANGE_KINDS] = {"Jobs", "Users, by mean rank",
                                                        "Accounts, by mean rank"};
    size_t shown = MR_MIN(top, list->rose) + MR_MIN(top, list->fell);
    if (!shown)
        return;
    mr_buffer words = {0};
    mr_put_char(&terminal->out, '\n');
    mr_put(&words, titles[kind]);
    if (shown < list->rose + list->fell)
        mr_put_format(&words, ": %zu of the %zu that move", shown, list->rose + list->fell);
    mr_print_words(terminal, MR_STRONG, &words);
    mr_grid grid = {0};
    add_columns(&grid, kind);
    for (size_t i = 0; i < list->count; i++) {
        if (mr_is_top_change(list, i, top))
            add_move(grid.columns, &list->items[i], kind != MR_JOB_CHANGES);
    }
    mr_print_grid(&grid, terminal);
}

static void print_moves(mr_terminal *terminal, const mr_rank_diff *diff,
                        const mr_ranked_queue *queue, size_t top)
{
    const mr_rank_change_list *rows = &diff->lists[MR_JOB_CHANGES];
    mr_buffer words = {0};
    if (rows->rose || rows->fell)
        mr_put_format(&words, "Ready rows: %zu up, %zu down, %zu in the same place.", rows->rose,
                      rows->fell, rows->count - rows->rose - rows->fell);
    else
        mr_put(&words, "No ready row changes its place.");
    mr_print_words(terminal, MR_STRONG, &words);
    if (diff->factor_count)
        print_factors(terminal, diff);
    for (mr_rank_change_kind kind = 0; kind < MR_CHANGE_KINDS; kind++)
        print_list(terminal, &diff->lists[kind], kind, top == SIZE_MAX ? USUAL_TOP : top);
    mr_put_char(&terminal->out, '\n');
    mr_put_format(&words, "%zu row%s", rows->count, rows->count == 1 ? "" : "s");
    mr_print_footer(terminal, &queue->pass, &words);
}

static mr_exit compare(const mr_arguments *arguments, mr_terminal *terminal,
                       const mr_ranked_queue *queues)
{
    mr_rank_diff diff = {.old = queues[0].engine, .new = queues[1].engine};
    mr_filter filter = mr_chosen_filter(arguments);
    mr_error err;
    int result = mr_diff_ranks(&diff, &filter, &err);
    if (result == 0) {
        if (!diff.lists[MR_JOB_CHANGES].count && mr_get_counters(diff.new)->nready)
            mr_note_no_match(arguments, "ready");
        if (arguments->format == MR_AS_JSON)
            result =
                mr_json_rank_diff(&terminal->out, &diff, queues->pass.now, arguments->top, &err);
        else if (arguments->format == MR_AS_CSV)
            mr_csv_rank_diff(&terminal->out, &diff, arguments->top);
        else
            print_moves(terminal, &diff, &queues[1], arguments->top);
    }
    mr_rank_diff_clear(&diff);
    return result < 0 ? mr_bad_input(&err) : MR_EXIT_DONE;
}

static mr_exit run(const mr_arguments *arguments, mr_terminal *terminal)
{
    return mr_with_queues(arguments, terminal, arguments->operand, compare);
}

const mr_command mr_diff_command = {
    .name = "diff",
    .synopsis = "NEW.yaml (--jobs FILE | --slurm-dir DIR | --slurm) [OPTIONS]",
    .summary = "show who rises and falls under another configuration",
    .details = "Ranks the queue under the configuration given with -c, if any, and under\n"
               "NEW.yaml in its place. It shows the jobs, users and accounts that move most,\n"
               "and the factor that moved each. --top counts each way; in a table it is 5.",
    .operand = "the new configuration",
    .needs_operand = true,
    .options = MR_TAKES_SOURCE | MR_TAKES(TOP) | MR_TAKES(USER) | MR_TAKES(ACCOUNT) |
               MR_TAKES(PARTITION) | MR_TAKES(FORMAT),
    .formats = "table, json or csv",
    .examples = {{"Who moves if new.yaml replaces site.yaml",
                  "new.yaml --jobs queue.csv -c site.yaml"},
                 {"What a site factor would do to one account in Slurm's present queue",
                  "new.yaml --slurm --account physics --top 20"}},
    .run = run,
};
