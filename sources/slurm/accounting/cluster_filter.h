/* Leaves the rows of other clusters out of sacct's output, and counts them. */
#pragma once

#include "formats/io/text.h"
#include "formats/job_file/table.h"

/* Start from a zeroed struct, and set `own`. */
typedef struct {
    const char *own; /* NULL or empty accepts every row. */
    size_t own_rows;
    size_t other_rows;
    mr_excerpt_text other; /* The cluster of the first of those. */
} mr_cluster_filter;

/* Counts the table's current row, and returns whether it is to be read. */
bool mr_cluster_filter_accepts(mr_cluster_filter *filter, const mr_job_file_table *table);
/* Fails if the output `name` had rows, and all were of other clusters. */
int mr_cluster_filter_check(const mr_cluster_filter *filter, const char *name, mr_error *err);
