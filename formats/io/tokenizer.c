/* A line without a quoted cell is split in place, which is several times faster than a CSV parser.
 * All other lines go to libcsv. */
#include "formats/io/tokenizer.h"

#include <string.h>

#define FAIL_IN_ROW(rows, err, code, ...)                                                          \
    (mr_set_error(err, code, __VA_ARGS__),                                                         \
     mr_fail_at(err, "%s:%zu", mr_input_name((rows)->input), (rows)->row.line))

void mr_tokenizer_begin(mr_tokenizer *rows, mr_input *input, char separator, bool unquoted)
{
    *rows = (mr_tokenizer){.input = input, .unquoted = unquoted};
    rows->row = (mr_table_row){.cells = rows->cells, .separator = separator};
    csv_init(&rows->parser, CSV_STRICT);
    csv_set_delim(&rows->parser, (unsigned char)separator);
    csv_set_blk_size(&rows->parser, 1 << 16); /* Its buffer grows by this, not by doubling. */
}

void mr_tokenizer_end(mr_tokenizer *rows)
{
    csv_free(&rows->parser);
    mr_buffer_clear(&rows->quoted_cells);
    mr_buffer_clear(&rows->ruler);
}

static bool has_quoted_cell(const char *line, size_t length, char separator)
{
    for (const char *quote = memchr(line, '"', length); quote; quote = strchr(quote + 1, '"')) {
        const char *start = quote;
        while (start > line && start[-1] != separator && mr_is_blank(start[-1]))
            start--;
        if (start == line || start[-1] == separator)
            return true;
    }
    return false;
}

static void split_plain(mr_tokenizer *rows, char *line, size_t length)
{
    char *line_end = line + length;
    char separator = rows->row.separator;
    size_t count = 0;
    for (char *cell = line; cell <= line_end; count++) {
        char *end = strchrnul(cell, separator);
        if (count < MR_COLUMNS_MAX)
            rows->cells[count] = mr_end_cell(cell, end);
        cell = end + 1;
    }
    rows->row.count = count;
}

static void on_cell(void *bytes, size_t length, void *data)
{
    mr_tokenizer *rows = data;
    mr_put_bytes(&rows->quoted_cells, bytes, length);
    mr_put_char(&rows->quoted_cells, '\0');
    rows->row.count++;
}

static void on_row_end(int terminator, void *data)
{
    (void)terminator;
    ((mr_tokenizer *)data)->row_ended = true;
}

static int parse_line(mr_tokenizer *rows, const char *line, size_t length, mr_error *err)
{
    if (csv_parse(&rows->parser, line, length, on_cell, on_row_end, rows) == length &&
        csv_parse(&rows->parser, "\n", 1, on_cell, on_row_end, rows) == 1)
        return rows->quoted_cells.failure ? mr_fail_memory(err) : 0;
    if (csv_error(&rows->parser) != CSV_EPARSE)
        return mr_fail_memory(err);
    return FAIL_IN_ROW(rows, err, MR_EINVAL,
                       "a quote is out of place in cell %zu: expected quotes around a whole cell, "
                       "and those inside it doubled",
                       rows->row.count + 1);
}

static int split_quoted(mr_tokenizer *rows, char *line, size_t length, mr_error *err)
{
    rows->row.count = rows->quoted_cells.length = 0;
    rows->row_ended = false;
    for (size_t total = length; total <= MR_LINE_MAX; total += length + 1) {
        if (parse_line(rows, line, length, err) < 0)
            return -1;
        if (rows->row_ended)
            return 0;
        int status = mr_input_line(rows->input, &line, &length, err);
        if (status <= 0)
            return status < 0 ? -1
                              : FAIL_IN_ROW(rows, err, MR_EINVAL,
                                            "the quote that opens cell %zu is never closed",
                                            rows->row.count + 1);
    }
    return FAIL_IN_ROW(rows, err, MR_ELIMIT,
                       "the row is longer than the limit of %u MiB: is a quote left open?",
                       MR_LINE_MAX >> 20);
}

static void point_at_quoted_cells(mr_tokenizer *rows)
{
    const char *cell = rows->quoted_cells.bytes;
    for (size_t i = 0; i < rows->row.count && i < MR_COLUMNS_MAX; i++) {
        rows->cells[i] = cell;
        cell += strlen(cell) + 1;
    }
}

int mr_tokenizer_next(mr_tokenizer *rows, mr_error *err)
{
    char *line;
    size_t length;
    int status = mr_input_line(rows->input, &line, &length, err);
    if (status <= 0)
        return status;
    rows->row.line = mr_input_line_number(rows->input);
    rows->row.has_quotes = !rows->unquoted && has_quoted_cell(line, length, rows->row.separator);
    if (rows->row.separator == ' ')
        status = mr_tokenize_aligned(rows, line, length, err);
    else if (!rows->row.has_quotes)
        split_plain(rows, line, length);
    else if (split_quoted(rows, line, length, err) < 0)
        return -1;
    else
        point_at_quoted_cells(rows);
    if (rows->row.count > MR_COLUMNS_MAX)
        return FAIL_IN_ROW(rows, err, MR_ELIMIT, "the row has %zu cells: the limit is %d",
                           rows->row.count, MR_COLUMNS_MAX);
    return status < 0 ? -1 : 1;
}
