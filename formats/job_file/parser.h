/* The state that the table reader and the JSON reader share while they read one job file. */
#pragma once

#include "formats/job_file/columns.h"
#include "util/buffer.h"
#include "util/intern.h"

typedef struct {
    const mr_job_reader *reader;
    const char *name;
    bool is_exact; /* For the feed: reject or keep whatever a file would silently lose. */
    mr_job_builder builder;

    mr_symbols names;
    mr_job_column *columns; /* By the symbol of their name, less one. */
    size_t column_capacity;
    size_t extra_count;

    /* For a JSON record, a bit for each of mr_fields that it has set, and that it has named. */
    uint64_t given;
    uint64_t named;
    size_t next_column;   /* The column after that of the last key. */
    mr_buffer partitions; /* An array of partitions, joined with commas. */

    bool is_aligned;         /* The file is a table with spaces between its cells. */
    bool has_invalid_utf8;   /* The file is a table that is not all UTF-8. */
    bool lacks_memory_total; /* Some job has only squeue's MIN_MEMORY. */

    /* Counts of what was skipped. */
    size_t finished;
    size_t steps;
    size_t nested;
    size_t ambiguous;
} mr_job_parser;

void mr_job_parser_clear(mr_job_parser *parser);

/* Finds or adds the column of that name, which is not empty. The result is valid until another
 * column is added. Returns NULL on failure. */
mr_job_column *mr_job_parser_column(mr_job_parser *parser, const char *name, mr_error *err);
/* Counts one more column as an extra, within the limit. */
int mr_job_parser_count_extra(mr_job_parser *parser, mr_error *err);
int mr_reject_repeated_column(const mr_job_column *column, mr_error *err);
/* Finishes the builder's job and passes it to the sink, or counts it if it has ended. */
int mr_job_parser_deliver(mr_job_parser *parser, mr_error *err);
/* Logs what may have been misread in a table. */
void mr_job_parser_log_table_notes(const mr_job_parser *parser);
/* Logs what was skipped, and which columns became extras. */
int mr_job_parser_log_notes(const mr_job_parser *parser, mr_error *err);

/* Starts a job from an object's members, except those in `ignored`, a comma list or NULL. */
int mr_read_job_object(mr_job_parser *parser, const mr_json *object, const char *ignored,
                       mr_error *err);

int mr_read_job_json(mr_job_parser *parser, mr_input *input, mr_error *err);
