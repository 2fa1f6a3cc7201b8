#include "formats/io/table_reader.h"

#include "formats/io/slurm_rows.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLE_BYTES = 1 << 16, SAMPLE_ROWS = 40 };

/* The result of trying one separator: where the header is, and how well the rows below agree. */
typedef struct {
    char separator;
    size_t line;      /* 0: there are no rows. */
    size_t width;     /* Cells in the header. */
    size_t agreeing;  /* Rows below it that are as wide. */
    bool recognised;  /* By the reader's is_header. */
    bool is_too_wide; /* A row has more cells than the limit, and might have been the header. */
} layout;

typedef struct {
    size_t line;
    size_t count;
    size_t filled;
    bool before_gap;
} row_shape;

typedef struct {
    const mr_table_reader *reader;
    mr_tokenizer rows;
    mr_slurm_rows *slurm_rows; /* Used in place of the tokenizer if the reader has `shapes`. */
    mr_buffer header;          /* Its cells, each with its NUL. */
    size_t width;
    size_t named;       /* The width, less the nameless columns at the end. */
    size_t first_width; /* Of the first row. */
} table;

/* A title fills one cell, or is followed by a blank line and fills fewer cells than the next
 * row. */
static bool is_title(const row_shape *row, const row_shape *next)
{
    return row->filled == 1 || (row->before_gap && row->filled < next->filled);
}

static void find_header(layout *found, const row_shape *shapes, size_t count)
{
    size_t header = 0;
    while (header + 1 < count && is_title(&shapes[header], &shapes[header + 1]))
        header++;
    if (header + 1 == count) /* With no row below it, nothing shows that the rest were titles. */
        header = 0;
    found->line = shapes[header].line;
    found->width = shapes[header].count;
    for (size_t i = header + 1; i < count && found->width > 1; i++)
        found->agreeing += shapes[i].count == found->width;
}

static int try_separator(table *t, layout *found, mr_error *err)
{
    const mr_table_reader *reader = t->reader;
    const mr_table_row *row = &t->rows.row;
    row_shape shapes[SAMPLE_ROWS];
    size_t count = 0;
    mr_error failure = {0}; /* A wrong separator, or the end of the sample, may break a row. */
    while (count < SAMPLE_ROWS && mr_tokenizer_next(&t->rows, &failure) > 0) {
        size_t filled = mr_filled_cells(row);
        if (filled && reader->is_header && reader->is_header(reader->data, row)) {
            *found = (layout){row->separator, row->line, row->count, 0, true, false};
            return 0;
        }
        if (filled)
            shapes[count++] = (row_shape){row->line, row->count, filled, false};
        else if (count)
            shapes[count - 1].before_gap = true;
    }
    if (count)
        find_header(found, shapes, count);
    if (failure.code == MR_ELIMIT && row->count > MR_COLUMNS_MAX && !found->agreeing)
        *found = (layout){row->separator, row->line, row->count, 0, false, true};
    return failure.code == MR_ENOMEM ? mr_fail_memory(err) : 0;
}

static bool is_better(const layout *a, const layout *b)
{
    if (a->separator == ' ') /* Any title has spaces, so they are the last resort. */
        return a->recognised && !b->recognised;
    if (a->recognised != b->recognised)
        return a->recognised;
    if (a->is_too_wide != b->is_too_wide && !a->agreeing && !b->agreeing)
        return a->is_too_wide; /* Reading with that separator then reports the limit. */
    if (a->recognised && a->line != b->line)
        return a->line < b->line;
    return a->agreeing != b->agreeing ? a->agreeing > b->agreeing : a->width > b->width;
}

/* Tries each separator on a copy of the file's start. */
static int find_layout(table *t, mr_input *input, layout *best, mr_error *err)
{
    char *bytes;
    size_t length;
    if (mr_input_peek(input, SAMPLE_BYTES, &bytes, &length, err) < 0)
        return -1;
    const char given[] = {t->reader->separator, '\0'};
    const char *separators = *given ? given : ",;\t| ";
    *best = (layout){.separator = *separators};
    for (; *separators; separators++) {
        mr_input *sample = mr_input_from_memory("", bytes, MR_MIN(length, SAMPLE_BYTES), err);
        if (!sample)
            return -1;
        layout found = {.separator = *separators};
        mr_tokenizer_begin(&t->rows, sample, *separators, t->reader->unquoted);
        int status = try_separator(t, &found, err);
        mr_tokenizer_end(&t->rows);
        mr_input_close(sample);
        if (status < 0)
            return -1;
        if (is_better(&found, best))
            *best = found;
    }
    return 0;
}

static int take_header(table *t, mr_error *err)
{
    const mr_table_row *row = &t->rows.row;
    t->width = row->count;
    t->named = mr_filled_cells(row);
    for (size_t i = 0; i < row->count; i++)
        mr_put_bytes(&t->header, row->cells[i], strlen(row->cells[i]) + 1);
    if (mr_buffer_flush(&t->header, err) < 0)
        return -1;
    if (t->reader->header && t->reader->header(t->reader->data, row, err) < 0)
        return -1;
    t->rows.unquoted = t->reader->unquoted;
    if (t->reader->shapes && !(t->slurm_rows = mr_slurm_rows_new(t->reader->shapes, t->width)))
        return mr_fail_memory(err);
    return 0;
}

/* Takes the reader's `columns` as the header. A name may have a width, as in JobName%30. */
static int take_given_header(table *t, mr_error *err)
{
    char *names = strdup(t->reader->columns), *rest = names;
    if (!names)
        return mr_fail_memory(err);
    while (rest && t->rows.row.count < MR_COLUMNS_MAX) {
        char *name = strsep(&rest, ",");
        t->rows.cells[t->rows.row.count++] = strsep(&name, "%");
    }
    int status = rest ? mr_fail(err, MR_ELIMIT, "there are over %d columns", MR_COLUMNS_MAX)
                      : take_header(t, err);
    free(names);
    return status < 0 ? mr_fail_at(err, "--columns") : 0;
}

static bool repeats_header(const table *t)
{
    const char *name = t->header.bytes;
    if (*name != *t->rows.cells[0])
        return false;
    for (size_t i = 0; i < t->named; i++, name += strlen(name) + 1) {
        if (i >= t->rows.row.count || strcmp(name, t->rows.cells[i]) != 0)
            return false;
    }
    return true;
}

/* Whether a row is the line of dashes under the header in Markdown and in psql's output. */
static bool is_rule(const mr_table_row *row)
{
    bool has_dashes = false;
    for (size_t i = 0; i < row->count; i++) {
        if (row->cells[i][strspn(row->cells[i], "-+:")])
            return false;
        has_dashes |= strstr(row->cells[i], "--") != NULL;
    }
    return has_dashes;
}

static const char *advice_on_width(const table *t)
{
    if (t->rows.row.separator == ' ')
        return "; spaces cannot separate cells that are empty or hold spaces: use " MR_PIPES_ADVICE;
    if (t->rows.row.count > t->width && !t->rows.unquoted)
        return "; put quotes around a cell that holds the separator";
    return "";
}

/* Empty cells past the header's end are harmless if every row has them. In one row alone they show
 * a separator inside a cell, which has pushed the rest along. */
static int fit_to_header(table *t, size_t filled, mr_error *err)
{
    mr_table_row *row = &t->rows.row;
    if (row->count != t->width && mr_reject_slurm_message(row->cells[0], err) < 0)
        return -1;
    if (!t->first_width)
        t->first_width = row->count;
    if (row->count < t->named || filled > t->width ||
        (row->count > t->width && row->count != t->first_width))
        return mr_fail(err, MR_EINVAL, "the row has %zu cell%s: expected %zu, as in the header%s",
                       row->count, row->count == 1 ? "" : "s", t->width, advice_on_width(t));
    if (t->first_width > t->width && row->count != t->first_width)
        return mr_fail(err, MR_EINVAL, "the row has %zu cells, but the first row has %zu",
                       row->count, t->first_width);
    for (size_t i = row->count; i < t->width; i++)
        t->rows.cells[i] = "";
    row->count = t->width;
    return 0;
}

static int take_row(table *t, mr_error *err)
{
    size_t filled = mr_filled_cells(&t->rows.row);
    if (!filled)
        return 0;
    if (!t->width)
        return take_header(t, err);
    if (repeats_header(t) || (!t->first_width && is_rule(&t->rows.row)))
        return 0;
    if (fit_to_header(t, filled, err) < 0)
        return -1;
    return t->reader->row(t->reader->data, &t->rows.row, err);
}

static int read_rows(table *t, size_t header_line, mr_error *err)
{
    mr_input *input = t->rows.input;
    for (size_t line = 1; line < header_line; line++) {
        char *title;
        if (mr_input_line(input, &title, NULL, err) < 0)
            return -1;
    }
    int status;
    while ((status = t->slurm_rows ? mr_slurm_rows_next(t->slurm_rows, &t->rows, err)
                                   : mr_tokenizer_next(&t->rows, err)) > 0) {
        if (take_row(t, err) < 0)
            return mr_fail_at(err, "%s:%zu", mr_input_name(input), t->rows.row.line);
    }
    if (status == 0 && !t->width)
        return mr_fail(err, MR_EINVAL, "%s: the file is empty: expected at least a header",
                       mr_input_name(input));
    return status;
}

int mr_read_table(mr_input *input, const mr_table_reader *reader, mr_error *err)
{
    table t = {.reader = reader};
    layout found = {.separator = '|'};
    if (!reader->columns && find_layout(&t, input, &found, err) < 0)
        return -1;
    mr_tokenizer_begin(&t.rows, input, found.separator, reader->unquoted);
    int status =
        reader->columns && take_given_header(&t, err) < 0 ? -1 : read_rows(&t, found.line, err);
    mr_slurm_rows_free(t.slurm_rows);
    mr_tokenizer_end(&t.rows);
    mr_buffer_clear(&t.header);
    return status;
}

int mr_read_table_file(const char *path, const mr_table_reader *reader, mr_error *err)
{
    mr_input *input = mr_input_open(path, err);
    int status = input ? mr_read_table(input, reader, err) : -1;
    mr_input_close(input);
    return status;
}
