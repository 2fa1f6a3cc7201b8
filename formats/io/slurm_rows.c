#include "formats/io/slurm_rows.h"

#include <stdlib.h>
#include <string.h>

/* These limits on one row bound the search for its columns. */
enum { EXTRA_PIPES_MAX = 1000, LINES_MAX = 1000 };

/* The lines of one row, with a NUL in place of each pipe. */
typedef struct {
    mr_buffer text;
    size_t starts[MR_COLUMNS_MAX + EXTRA_PIPES_MAX]; /* Of each piece, and of the end. */
    size_t pieces;                                   /* May exceed the capacity of `starts`. */
    size_t line;
    size_t line_count; /* 0 if the row is empty. */
    bool is_complete;  /* Its pieces can be shared out among the columns. */
    /* In a complete row: the least and most extra pipes before each column, and before the end. */
    size_t least[MR_COLUMNS_MAX + 1];
    size_t most[MR_COLUMNS_MAX + 1];
} row;

struct mr_slurm_rows {
    const mr_column_shape *shapes;
    size_t count;
    row buffers[2];
    row *ahead; /* The buffer with the line that was read after the current row, if any. */
};

const char mr_ambiguous_cell[] = "?";

mr_slurm_rows *mr_slurm_rows_new(const mr_column_shape *shapes, size_t count)
{
    mr_slurm_rows *rows = calloc(1, sizeof *rows);
    if (rows) {
        rows->shapes = shapes;
        rows->count = count;
        rows->ahead = rows->buffers;
    }
    return rows;
}

void mr_slurm_rows_free(mr_slurm_rows *rows)
{
    for (size_t i = 0; rows && i < MR_COUNT(rows->buffers); i++)
        mr_buffer_clear(&rows->buffers[i].text);
    free(rows);
}

static bool begins_with(const char *line, const char *prefix)
{
    return *line == *prefix && strncmp(line, prefix, strlen(prefix)) == 0;
}

int mr_reject_slurm_message(const char *line, mr_error *err)
{
    if (begins_with(line, "CLUSTER:"))
        return mr_fail(err, MR_EINVAL,
                       "the file lists several clusters: run squeue -M with one at a time");
    if (begins_with(line, "sacct:") || begins_with(line, "squeue:"))
        return mr_fail(err, MR_EINVAL,
                       "'%s' is a message from Slurm, so jobs may be missing: run the command "
                       "again, or delete this line",
                       mr_excerpt(line).text);
    return 0;
}

static char *piece(const row *self, size_t index)
{
    return self->text.bytes + self->starts[index];
}

/* Whether the columns from `first` to before `end`, none of them free-form, fit the pieces that lie
 * `shift` positions further on. */
static bool run_fits(const mr_slurm_rows *rows, const row *self, size_t first, size_t end,
                     size_t shift)
{
    for (size_t i = first; i < end; i++) {
        const char *cell = piece(self, i + shift);
        if (strchr(cell, '\n') || (rows->shapes[i].fits && !rows->shapes[i].fits(cell)))
            return false;
    }
    return true;
}

/* Free-form columns divide the others into runs, as `*` divides a glob pattern. Placing every run
 * as early as it fits, and then as late, bounds all the ways to split the row. */
static bool place_early(const mr_slurm_rows *rows, row *self, size_t extra)
{
    size_t shift = 0;
    for (size_t first = 0, end = 0; first <= rows->count; first = ++end) {
        while (end < rows->count && !rows->shapes[end].is_free_form)
            end++;
        size_t latest = first ? extra : 0;
        if (end == rows->count)
            shift = extra;
        while (shift <= latest && !run_fits(rows, self, first, end, shift))
            shift++;
        if (shift > latest)
            return false;
        for (size_t i = first; i <= end; i++)
            self->least[i] = shift;
    }
    return true;
}

/* This is called only after place_early has succeeded, so every run fits somewhere. */
static void place_late(const mr_slurm_rows *rows, row *self, size_t extra)
{
    size_t shift = extra;
    for (size_t end = rows->count, first = end;; end = --first) {
        while (first && !rows->shapes[first - 1].is_free_form)
            first--;
        if (!first)
            shift = 0;
        while (!run_fits(rows, self, first, end, shift))
            shift--;
        for (size_t i = first; i <= end; i++)
            self->most[i] = shift;
        if (!first)
            return;
    }
}

/* One line with the right number of pipes is taken as it is, so that the error names a bad value.
 */
static bool is_plain(const mr_slurm_rows *rows, const row *self)
{
    return self->pieces == rows->count && self->line_count == 1;
}

static bool place(const mr_slurm_rows *rows, row *self)
{
    if (is_plain(rows, self))
        return true;
    if (self->pieces < rows->count || self->pieces > rows->count + EXTRA_PIPES_MAX ||
        !place_early(rows, self, self->pieces - rows->count))
        return false;
    place_late(rows, self, self->pieces - rows->count);
    return true;
}

static int add_line(const mr_slurm_rows *rows, row *self, const char *line, mr_error *err)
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
    if (self->pieces < MR_COUNT(self->starts))
        self->starts[self->pieces] = self->text.length;
    self->is_complete = place(rows, self);
    return 0;
}

/* Returns a column's cell, with the pipes of a free-form value put back. */
static const char *cell_of(const row *self, size_t column)
{
    if (self->least[column] != self->most[column] ||
        self->least[column + 1] != self->most[column + 1])
        return mr_ambiguous_cell;
    size_t first = column + self->least[column];
    for (size_t i = first + 1; i <= column + self->least[column + 1]; i++)
        piece(self, i)[-1] = '|';
    return mr_trim(piece(self, first));
}

/* A line without a pipe is passed on as one cell, for the table reader to judge. */
static int split_row(const mr_slurm_rows *rows, const row *self, mr_tokenizer *out, mr_error *err)
{
    if (self->pieces > rows->count + EXTRA_PIPES_MAX || self->line_count > LINES_MAX)
        return mr_fail(err, MR_ELIMIT,
                       "the row has over %d lines or over %d extra pipes: leave JobName, "
                       "SubmitLine and other free-form columns out of the format",
                       LINES_MAX, EXTRA_PIPES_MAX);
    if (!self->is_complete && self->pieces > 1)
        return mr_fail(err, MR_EINVAL,
                       "the row has %zu cells for %zu columns, and no pipe or newline in a job's "
                       "own text accounts for it: is the row cut short, or are the columns wrong?",
                       self->pieces, rows->count);
    size_t count = out->row.count = self->is_complete ? rows->count : 1;
    if (self->is_complete && !is_plain(rows, self)) {
        for (size_t i = 0; i < count; i++)
            out->cells[i] = cell_of(self, i);
        return 0;
    }
    char *text = self->text.bytes;
    for (size_t i = 0; i < count; i++)
        out->cells[i] = mr_end_cell(text + self->starts[i], text + self->starts[i + 1] - 1);
    return 0;
}

/* Whether the line `next` belongs to the row `current`. A line that is a complete row never does,
 * since that could swallow a job. */
static bool continues(const mr_slurm_rows *rows, const row *current, const row *next)
{
    if (current->line_count > LINES_MAX || current->text.length > MR_LINE_MAX ||
        next->is_complete || mr_reject_slurm_message(piece(next, 0), NULL) < 0 ||
        mr_reject_slurm_message(piece(current, 0), NULL) < 0)
        return false;
    if (!current->is_complete)
        return true;
    /* The line could be the rest of the last column, unless it begins as a row does. */
    const mr_column_shape *first = &rows->shapes[0];
    return rows->shapes[rows->count - 1].is_free_form &&
           (first->fits ? !first->fits(piece(next, 0)) : next->pieces == 1);
}

/* Reads lines into `current` until one begins another row, which is left in `next`. */
static int read_lines(const mr_slurm_rows *rows, mr_input *input, row *current, row *next,
                      mr_error *err)
{
    char *line;
    int status;
    while ((status = mr_input_line(input, &line, NULL, err)) > 0) {
        bool is_blank = !mr_is_digit(*line) && !line[strspn(line, " \t|")];
        if (is_blank && (!current->line_count || current->is_complete))
            continue;
        row *started = current->line_count ? next : current;
        started->line = mr_input_line_number(input);
        if (add_line(rows, started, line, err) < 0)
            return -1;
        if (started == current)
            continue;
        if (!continues(rows, current, next))
            break;
        next->line_count = 0;
        if (add_line(rows, current, line, err) < 0)
            return -1;
    }
    return status < 0 ? -1 : current->line_count > 0;
}

int mr_slurm_rows_next(mr_slurm_rows *rows, mr_tokenizer *tokenizer, mr_error *err)
{
    row *current = rows->ahead;
    rows->ahead = &rows->buffers[current == rows->buffers];
    rows->ahead->line_count = 0;
    int status = read_lines(rows, tokenizer->input, current, rows->ahead, err);
    tokenizer->row.line = current->line;
    if (status > 0 && split_row(rows, current, tokenizer, err) < 0)
        return mr_fail_at(err, "%s:%zu", mr_input_name(tokenizer->input), current->line);
    return status;
}
