#include "cli/output/grid.h"

#include "formats/io/text.h"
#include "formats/values/units.h"

#include <math.h>

enum { SHORT_TITLE = 8, WIDE_GAP = 2, NARROW_GAP = 1 };

mr_column *mr_add_column(mr_grid *grid, const char *title, size_t shortest)
{
    mr_column *column = &grid->columns[grid->count++];
    snprintf(column->title, sizeof column->title, "%s", title);
    column->shortest = shortest;
    return column;
}

void mr_add_cell(mr_column *column, mr_style style, const char *text)
{
    if (!text || !*text) {
        text = "-";
        style = MR_FAINT;
    }
    mr_put_char(&column->cells, (char)style);
    mr_put_bytes(&column->cells, text, strlen(text) + 1);
    size_t width = mr_display_width(text);
    column->widest = MR_MAX(column->widest, width);
    column->count++;
}

void mr_add_points(mr_column *column, mr_style style, const char *mark, double points)
{
    double whole = rint(points);
    mr_short_text digits =
        fabs(whole) < 1e18 ? mr_format_integer((int64_t)whole) : mr_format_number(whole);
    char text[sizeof digits.text + 8];
    stpcpy(stpcpy(text, mark), digits.text);
    mr_add_cell(column, whole == 0 && style == MR_PLAIN ? MR_FAINT : style, text);
}

void mr_clear_column(mr_column *column)
{
    column->cells.length = column->count = column->widest = 0;
}

static const char *title_of(const mr_grid *grid, const mr_column *column)
{
    return grid->short_titles && column->short_title ? column->short_title : column->title;
}

static size_t title_width(const mr_grid *grid, const mr_column *column)
{
    size_t width = mr_display_width(title_of(grid, column));
    return grid->short_titles ? MR_MIN(width, SHORT_TITLE) : width;
}

/* What a layout leaves out to save width. */
typedef struct {
    bool drops_idle; /* It also truncates text cells. */
    unsigned most_spare;
    bool short_titles;
    size_t gap;
} layout_choice;

/* Gives each column that stays its least width, and returns the total. */
static size_t lay_out(mr_grid *grid, layout_choice plan)
{
    grid->short_titles = plan.short_titles;
    grid->gap = plan.gap;
    size_t total = 0;
    for (mr_column *column = grid->columns; column < grid->columns + grid->count; column++) {
        column->width = 0;
        if (column->omitted || column->spare > plan.most_spare || (column->idle && plan.drops_idle))
            continue;
        bool cuts = column->shortest && plan.drops_idle;
        size_t cells = cuts ? MR_MIN(column->widest, column->shortest) : column->widest;
        size_t title = title_width(grid, column);
        column->width = MR_MAX(cells, title);
        total += column->width + (total ? plan.gap : 0);
    }
    return total;
}

/* Shares the remaining width among the columns that were truncated. */
static void share_width(mr_grid *grid, size_t spare_width)
{
    for (size_t before = 0; spare_width != before && spare_width;) {
        before = spare_width;
        for (size_t i = 0; i < grid->count && spare_width; i++) {
            mr_column *column = &grid->columns[i];
            if (column->width && column->width < column->widest) {
                column->width++;
                spare_width--;
            }
        }
    }
}

static bool tighten(layout_choice *plan)
{
    if (!plan->drops_idle)
        plan->drops_idle = true;
    else if (plan->most_spare > 1)
        plan->most_spare--;
    else if (!plan->short_titles)
        plan->short_titles = true;
    else if (plan->most_spare)
        plan->most_spare = 0;
    else if (plan->gap == WIDE_GAP)
        plan->gap = NARROW_GAP;
    else
        return false;
    return true;
}

bool mr_fit_grid(mr_grid *grid, size_t width)
{
    layout_choice plan = {.gap = WIDE_GAP};
    for (size_t i = 0; i < grid->count; i++)
        plan.most_spare = MR_MAX(plan.most_spare, grid->columns[i].spare);
    do {
        size_t total = lay_out(grid, plan);
        if (total <= width) {
            share_width(grid, width - total);
            return true;
        }
    } while (tighten(&plan));
    return false;
}

/* `*padding` counts the spaces still to write, so that no line ends in any. */
static void print_cell(mr_terminal *terminal, const mr_column *column, mr_style style,
                       const char *text, size_t *padding)
{
    if (strcmp(text, MR_BLANK_CELL) == 0) {
        *padding += column->width;
        return;
    }
    size_t needed = column->shortest ? column->width : mr_display_width(text);
    mr_put_repeated(&terminal->out, ' ', *padding + column->width - MR_MIN(needed, column->width));
    size_t used = mr_print_styled(terminal, style, text, column->width);
    *padding = column->shortest ? column->width - used : 0;
}

/* Prints the cell at each of `cursors` and moves it on; or, without any, the titles. */
static void print_line(const mr_grid *grid, mr_terminal *terminal, const char **cursors)
{
    size_t padding = 0;
    for (size_t i = 0; i < grid->count; i++) {
        const mr_column *column = &grid->columns[i];
        if (!column->width)
            continue;
        if (cursors) {
            const char *text = cursors[i] + 1;
            print_cell(terminal, column, (mr_style)*cursors[i], text, &padding);
            cursors[i] = text + strlen(text) + 1;
        } else {
            print_cell(terminal, column, MR_STRONG, title_of(grid, column), &padding);
        }
        padding += grid->gap;
    }
    mr_put_char(&terminal->out, '\n');
}

void mr_print_grid(mr_grid *grid, mr_terminal *terminal)
{
    mr_buffer *out = &terminal->out;
    const char *cursors[MR_GRID_COLUMNS_MAX] = {0};
    for (size_t i = 0; i < grid->count; i++) {
        cursors[i] = mr_buffer_text(&grid->columns[i].cells);
        if (!out->failure)
            out->failure = grid->columns[i].cells.failure;
    }
    mr_fit_grid(grid, terminal->width);
    print_line(grid, terminal, NULL);
    for (size_t row = 0; row < grid->columns[0].count && !out->failure; row++)
        print_line(grid, terminal, cursors);
    for (size_t i = 0; i < grid->count; i++)
        mr_buffer_clear(&grid->columns[i].cells);
}
