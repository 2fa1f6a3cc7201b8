/* Cuts the output of `sacct -P` into rows. sacct escapes nothing, so a job's name or command line
 * may bring pipes and newlines of its own; the shapes of the other columns tell where they are. */
#ifndef MR_FORMATS_IO_SLURM_ROWS_H
#define MR_FORMATS_IO_SLURM_ROWS_H

#include "formats/io/table_reader.h"

typedef struct {
    bool is_free;                   /* It may hold pipes and newlines. */
    bool (*fits)(const char *cell); /* NULL: anything does. */
} mr_sacct_column;

/* It lasts for one call. A cell is NULL if its bounds are not certain. */
typedef int (*mr_sacct_sink)(void *data, const char *const *cells, mr_error *err);

typedef struct {
    mr_sacct_column columns[MR_COLUMNS_MAX];
    size_t count;
    mr_sacct_sink sink;
    void *data;
} mr_sacct_layout;

/* Reads the rest of `input`. Errors begin with the file and the line where the row does. */
int mr_read_sacct_rows(mr_input *input, const mr_sacct_layout *layout, mr_error *err);

#endif
