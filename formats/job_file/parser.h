/* What the readers behind job_file.h share while they read one file. */
#ifndef MR_FORMATS_JOB_FILE_PARSER_H
#define MR_FORMATS_JOB_FILE_PARSER_H

#include "formats/job_file/columns.h"
#include "util/buffer.h"
#include "util/intern.h"

typedef struct {
    const mr_job_reader *reader;
    const char *name;
    bool is_exact; /* JSON whose sender needs it back: what a file would lose is kept or refused. */
    mr_job_builder builder;

    mr_symbols names;
    mr_job_column *columns; /* By the symbol of their name, less one. */
    size_t column_capacity;
    size_t extra_count;

    /* Of a JSON record: a bit for each of mr_fields that it has given a value, or has named at all.
     */
    uint64_t given;
    uint64_t named;
    size_t next_column;   /* The one after that of its last key. */
    mr_buffer partitions; /* An array of them, with commas. */

    bool is_aligned;       /* It is a table with spaces between its cells. */
    bool has_invalid_utf8; /* It is a table that is not all UTF-8. */

    /* What was skipped. */
    size_t finished;
    size_t steps;
    size_t nested;
    size_t ambiguous;
} mr_job_parser;

void mr_job_parser_clear(mr_job_parser *parser);

/* Made if it is new, and good until the next is. `name` is not empty. On failure: NULL. */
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

/* Begins the builder with an object's members, less those `ignored` (names with commas, or NULL).
 */
int mr_read_job_object(mr_job_parser *parser, const mr_json *object, const char *ignored,
                       mr_error *err);

int mr_read_job_json(mr_job_parser *parser, mr_input *input, mr_error *err);

#endif
