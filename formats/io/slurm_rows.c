#include "formats/io/slurm_rows.h"

#include "formats/io/text.h"

#include <stdlib.h>
#include <string.h>

/* In one row. They bound the search for its columns. */
enum { EXTRA_PIPES_MAX = 1000, LINES_MAX = 1000 };

/* Some lines, with a NUL in place of each pipe. */
typedef struct {
    mr_buffer text;
    size_t starts[MR_COLUMNS_MAX + EXTRA_PIPES_MAX]; /* Of the pieces between pipes. */
    size_t pieces;                                   /* May be more than there is room for. */
    size_t line;
    size_t line_count; /* 0: it is empty. */
    bool is_whole;
    /* If it is whole: the extra pipes before each column and the end, at least and at most. */
    size_t least[MR_COLUMNS_MAX + 1];
    size_t most[MR_COLUMNS_MAX + 1];
} row;

static char *piece(const row *self, size_t index)
{
    return self->text.bytes + self->starts[index];
}

/* Whether the columns from `first` to before `end`, none of them free, fit `shift` pieces on. */
static bool run_fits(const mr_sacct_layout *layout, const row *self, size_t first, size_t end,
                     size_t shift)
{
    for (size_t i = first; i < end; i++) {
        const char *cell = piece(self, i + shift);
        if (strchr(cell, '\n') || (layout->columns[i].fits && !layout->columns[i].fits(cell)))
            return false;
    }
    return true;
}

/* Free columns part the others into runs, much as stars do a pattern. Putting every run as early as
 * it fits, and then as late, bounds all the ways to read the row. */
static bool place_early(const mr_sacct_layout *layout, row *self, size_t extra)
{
    size_t shift = 0;
    for (size_t first = 0, end = 0; first <= layout->count; first = ++end) {
        while (end < layout->count && !layout->columns[end].is_free)
            end++;
        size_t latest = first ? extra : 0;
        if (end == layout->count)
            shift = extra;
        while (shift <= latest && !run_fits(layout, self, first, end, shift))
            shift++;
        if (shift > latest)
            return false;
        for (size_t i = first; i <= end; i++)
            self->least[i] = shift;
    }
    return true;
}

/* After place_early has succeeded, so every run fits somewhere. */
static void place_late(const mr_sacct_layout *layout, row *self, size_t extra)
{
    size_t shift = extra;
    for (size_t end = layout->count, first = end;; end = --first) {
        while (first && !layout->columns[first - 1].is_free)
            first--;
        if (!first)
            shift = 0;
        while (!run_fits(layout, self, first, end, shift))
            shift--;
        for (size_t i = first; i <= end; i++)
            self->most[i] = shift;
        if (!first)
            return;
    }
}

/* One line with the right number of pipes is taken as it is, so that a bad value is named. */
static bool is_plain(const mr_sacct_layout *layout, const row *self)
{
    return self->pieces == layout->count && self->line_count == 1;
}

static bool place(const mr_sacct_layout *layout, row *self)
{
    if (is_plain(layout, self))
        return true;
    if (self->pieces < layout->count || self->pieces > layout->count + EXTRA_PIPES_MAX ||
        !place_early(layout, self, self->pieces - layout->count))
        return false;
    place_late(layout, self, self->pieces - layout->count);
    return true;
}

static int add_line(const mr_sacct_layout *layout, row *self, const char *line, mr_error *err)
{
    if (self->line_count++) {
        self->text.bytes[self->text.length - 1] = '\n';
    } else {
        self->text.length = self->starts[0] = 0;
        self->pieces = 1;
    }
    size_t start = self->text.length;
    mr_put_bytes(&self->text, line, strlen(line) + 1);
    if (mr_buffer_flush(&self->text, err) < 0)
        return -1;
    for (char *pipe = self->text.bytes + start; (pipe = strchr(pipe, '|')); self->pieces++) {
        *pipe++ = '\0';
        if (self->pieces < MR_COUNT(self->starts))
            self->starts[self->pieces] = (size_t)(pipe - self->text.bytes);
    }
    self->is_whole = place(layout, self);
    return 0;
}

/* Gives a free column its own pipes back. */
static char *settled_cell(const row *self, size_t column)
{
    if (self->least[column] != self->most[column] ||
        self->least[column + 1] != self->most[column + 1])
        return NULL;
    size_t first = column + self->least[column];
    for (size_t i = first + 1; i <= column + self->least[column + 1]; i++)
        piece(self, i)[-1] = '|';
    return piece(self, first);
}

static int refuse(const mr_sacct_layout *layout, const row *self, mr_error *err)
{
    if (self->pieces > layout->count + EXTRA_PIPES_MAX || self->line_count > LINES_MAX)
        return mr_fail(err, MR_ELIMIT,
                       "the row has over %d lines or over %d extra pipes: run sacct without "
                       "JobName, SubmitLine and other free text",
                       LINES_MAX, EXTRA_PIPES_MAX);
    return mr_fail(err, MR_EINVAL,
                   "the row has %zu field%s for %zu columns, and no pipe or newline in a job's own "
                   "text accounts for it: is the row cut short, or are the columns wrong?",
                   self->pieces, self->pieces == 1 ? "" : "s", layout->count);
}

/* Hands the row over, if there is one, and empties it. */
static int deliver(const mr_sacct_layout *layout, row *self, mr_error *err)
{
    if (!self->line_count)
        return 0;
    if (!self->is_whole || self->line_count > LINES_MAX)
        return refuse(layout, self, err);
    const char *cells[MR_COLUMNS_MAX];
    for (size_t i = 0; i < layout->count; i++) {
        char *cell = is_plain(layout, self) ? piece(self, i) : settled_cell(self, i);
        cells[i] = cell ? mr_trim(cell) : NULL;
    }
    self->line_count = 0;
    return layout->sink(layout->data, cells, err);
}

/* A line that is a row itself never goes on another: that could swallow a job. */
static bool continues(const mr_sacct_layout *layout, const row *held, const row *next)
{
    if (!held->line_count || held->line_count > LINES_MAX || held->text.length > MR_LINE_MAX ||
        next->is_whole)
        return false;
    if (!held->is_whole)
        return true;
    /* It could be the rest of the last column, unless it begins as a row does. */
    const mr_sacct_column *first = &layout->columns[0];
    return layout->columns[layout->count - 1].is_free &&
           (first->fits ? !first->fits(piece(next, 0)) : next->pieces == 1);
}

static int read_rows(mr_input *input, const mr_sacct_layout *layout, row *held, row *next,
                     mr_error *err)
{
    char *line;
    int status;
    while ((status = mr_input_line(input, &line, NULL, err)) > 0) {
        bool is_blank = !line[strspn(line, " \t|")];
        if (is_blank && (!held->line_count || held->is_whole))
            continue;
        next->line_count = 0;
        next->line = mr_input_line_number(input);
        if (add_line(layout, next, line, err) < 0)
            return -1;
        if (continues(layout, held, next)) {
            if (add_line(layout, held, line, err) < 0)
                return -1;
            continue;
        }
        if (deliver(layout, held, err) < 0)
            return mr_fail_at(err, "%s:%zu", mr_input_name(input), held->line);
        row *emptied = held;
        held = next;
        next = emptied;
    }
    if (status == 0 && deliver(layout, held, err) < 0)
        return mr_fail_at(err, "%s:%zu", mr_input_name(input), held->line);
    return status;
}

int mr_read_sacct_rows(mr_input *input, const mr_sacct_layout *layout, mr_error *err)
{
    row *rows = calloc(2, sizeof *rows);
    if (!rows)
        return mr_fail_memory(err);
    int status = read_rows(input, layout, &rows[0], &rows[1], err);
    mr_buffer_clear(&rows[0].text);
    mr_buffer_clear(&rows[1].text);
    free(rows);
    return status;
}
