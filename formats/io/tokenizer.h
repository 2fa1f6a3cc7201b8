/* Splits the lines of a table into cells, for table_reader.c. */
#pragma once

#include "formats/io/table_reader.h"
#include "formats/values/scan.h"

#include <csv.h>

typedef struct {
    mr_table_row row; /* The row that was read last. */
    const char *cells[MR_COLUMNS_MAX];
    mr_input *input;
    bool unquoted;
    struct csv_parser parser;
    mr_buffer quoted_cells; /* From the parser, each with its NUL. */
    bool row_ended;
    mr_buffer ruler; /* The dashes under sacct's header, which show where the columns are. */
} mr_tokenizer;

void mr_tokenizer_begin(mr_tokenizer *rows, mr_input *input, char separator, bool unquoted);
void mr_tokenizer_end(mr_tokenizer *rows);

/* Reads a row, which may be empty. Returns 1, or 0 at the end of the input, or -1. */
int mr_tokenizer_next(mr_tokenizer *rows, mr_error *err);

/* Splits a line for mr_tokenizer_next if the separator is a space. */
int mr_tokenize_aligned(mr_tokenizer *rows, char *line, size_t length, mr_error *err);

/* Makes a string of the bytes from `cell` to before `end`, without the blanks around them. */
static inline char *mr_end_cell(char *cell, char *end)
{
    while (end > cell && mr_is_blank(end[-1]))
        end--;
    while (cell < end && mr_is_blank(*cell))
        cell++;
    *end = '\0';
    return cell;
}

/* Counts a row's cells, without the empty ones at its end. */
static inline size_t mr_filled_cells(const mr_table_row *row)
{
    size_t count = row->count;
    while (count && !*row->cells[count - 1])
        count--;
    return count;
}
