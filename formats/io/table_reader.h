/* Reads a table with a header: CSV, or the same with semicolons, tabs or pipes. A title above the
 * header, empty rows, repeats of the header and blanks around cells are passed over. */
#ifndef MR_FORMATS_IO_TABLE_READER_H
#define MR_FORMATS_IO_TABLE_READER_H

#include "formats/io/input.h"

#define MR_COLUMNS_MAX  1024
#define MR_PIPES_ADVICE "sacct -P, or pipes as in squeue -o '%i|%V|%u|%l'"

/* It and its cells last for one call. Every row has as many cells as the header. */
typedef struct {
    const char *const *cells;
    size_t count;
    size_t line; /* Where it begins, from 1. */
    char separator;
} mr_table_row;

/* Gives 0, or -1 with `err` set; the reader then puts "FILE:LINE: " before the error. */
typedef int (*mr_table_sink)(void *data, const mr_table_row *row, mr_error *err);

typedef struct {
    mr_table_sink header; /* Called once, first. May be NULL. */
    mr_table_sink row;
    void *data;
    /* Tells the header from a title. NULL: it is the first row that is as wide as those below. */
    bool (*is_header)(void *data, const mr_table_row *row);
    char separator; /* 0: whichever of , ; tab | the header has; or spaces, if is_header agrees. */
    bool unquoted;  /* Quotes are ordinary text, as in Slurm's tables. */
} mr_table_reader;

/* A file without a header, or a row that does not fit it, is an error. */
int mr_read_table(mr_input *input, const mr_table_reader *reader, mr_error *err);
int mr_read_table_file(const char *path, const mr_table_reader *reader, mr_error *err);

#endif
