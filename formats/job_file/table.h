/* Reads a table of jobs, one row at a time, into a job builder. `rank --jobs` and `replay` both
 * read the output of sacct and squeue through this, so that they understand it in the same way. */
#pragma once

#include "formats/job_file/parser.h"
#include "formats/job_file/slurm_columns.h"

typedef struct mr_job_file_table mr_job_file_table;

/* What differs between the users of a job table. Callbacks return 0, or -1 with `err` set. */
typedef struct {
    /* Rejects a header that lacks a column that the caller needs. */
    int (*check_header)(const mr_job_file_table *table, const mr_table_row *header, mr_error *err);
    /* Takes the job of each row but a job step. Its `cpus` and `nodes` are -1 if no cell has them.
     */
    int (*take_job)(void *data, const mr_job_file_table *table, mr_job_builder *builder,
                    mr_error *err);
    void *data;
    const char *columns; /* As in mr_table_reader. */
    bool is_log; /* The table is sacct's log: finished jobs are wanted, and extras are not. */
} mr_job_table_reader;

int mr_read_job_table(mr_job_parser *parser, mr_input *input, const mr_job_table_reader *reader,
                      mr_error *err);

/* Whether some column of `header` sets the job field of that name. */
bool mr_header_has_field(const mr_table_row *header, const char *name);
bool mr_job_table_has(const mr_job_file_table *table, mr_slurm_column column);

/* Returns the current row's cell in any column, or "" if that is missing or cannot be told. */
const char *mr_job_table_named(const mr_job_file_table *table, const char *name);
/* These three read the current row. A missing value is "" or -1. */
const char *mr_job_table_cell(const mr_job_file_table *table, mr_slurm_column column);
int mr_job_table_number(const mr_job_file_table *table, mr_slurm_column column, int64_t *value,
                        mr_error *err);
/* Sets `amount` to what the job held or else requested of a resource, if a column says so. */
int mr_job_table_amount(const mr_job_file_table *table, mr_tres_kind kind, int64_t *amount,
                        mr_error *err);
