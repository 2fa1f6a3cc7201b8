/* Reads a table with a header: CSV, or the same with semicolons, tabs or pipes. A title above the
 * header, empty rows, repeats of the header and blanks around cells are skipped. */
#pragma once

#include "formats/io/input.h"

#define MR_COLUMNS_MAX  1024
#define MR_PIPES_ADVICE "sacct -P, or pipes as in squeue -o '%i|%V|%u|%l'"

/* A row and its cells last for one call. Every row has as many cells as the header. */
typedef struct {
    const char *const *cells;
    size_t count;
    size_t line; /* The line where the row begins, from 1. */
    char separator;
    bool has_quotes; /* Some cell was in quotes. */
} mr_table_row;

/* What the cells of a column look like. */
typedef struct {
    bool is_free_form;              /* A cell may contain pipes and newlines. */
    bool (*fits)(const char *cell); /* NULL if any cell fits. */
} mr_column_shape;

/* Returns 0, or -1 with `err` set; the reader then puts "FILE:LINE: " before the error. */
typedef int (*mr_table_sink)(void *data, const mr_table_row *row, mr_error *err);

typedef struct {
    mr_table_sink header; /* Called once, before any row. May be NULL. */
    mr_table_sink row;
    void *data;
    /* Tells the header from a title. If NULL, the header is the first row as wide as those below.
     */
    bool (*is_header)(void *data, const mr_table_row *row);
    char separator; /* 0: whichever of , ; tab | the header has; or spaces, if is_header agrees. */
    /* For a file with pipes and no header: its columns, as in sacct's --format. May be NULL. */
    const char *columns;
    /* The `header` callback may still set these two, for the rows below the header. */
    bool unquoted;                 /* Quotes are ordinary characters, as in Slurm's tables. */
    const mr_column_shape *shapes; /* If not NULL, rows are split as slurm_rows.h describes. */
} mr_table_reader;

/* A file without a header, or a row that does not fit the header, is an error. */
int mr_read_table(mr_input *input, const mr_table_reader *reader, mr_error *err);
int mr_read_table_file(const char *path, const mr_table_reader *reader, mr_error *err);
