#include "formats/job_file/parser.h"

#include "formats/io/table_reader.h"
#include "formats/job_file/slurm_columns.h"
#include "formats/job_file/states.h"
#include "formats/values/scan.h"
#include "util/array.h"

#include <stdlib.h>

enum { NOTED_EXTRAS_MAX = 8 };

void mr_job_parser_clear(mr_job_parser *parser)
{
    mr_symbols_clear(&parser->names);
    mr_buffer_clear(&parser->partitions);
    free(parser->columns);
}

int mr_job_parser_count_extra(mr_job_parser *parser, mr_error *err)
{
    if (++parser->extra_count > MR_FILE_EXTRAS_MAX)
        return mr_fail(err, MR_ELIMIT, "more columns than the limit of %d are not job fields",
                       MR_FILE_EXTRAS_MAX);
    return 0;
}

mr_job_column *mr_job_parser_column(mr_job_parser *parser, const char *name, mr_error *err)
{
    size_t known = parser->names.count;
    if (known == MR_COLUMNS_MAX && mr_symbols_find(&parser->names, name) == MR_NONE) {
        mr_set_error(err, MR_ELIMIT, "there are more keys than the limit of %d", MR_COLUMNS_MAX);
        return NULL;
    }
    uint32_t symbol = mr_symbols_add(&parser->names, name);
    if (symbol == MR_NONE ||
        MR_RESERVE(parser->columns, parser->column_capacity, symbol, err) < 0) {
        mr_fail_memory(err);
        return NULL;
    }
    mr_job_column *column = &parser->columns[symbol - 1];
    if (symbol <= known)
        return column;
    *column = mr_job_column_named(mr_symbols_text(&parser->names, symbol));
    return column->field || mr_job_parser_count_extra(parser, err) == 0 ? column : NULL;
}

int mr_reject_repeated_column(const mr_job_column *column, mr_error *err)
{
    return mr_fail(err, MR_EINVAL, "'%s' sets %s a second time: keep one of the two",
                   mr_excerpt(column->name).text, column->field ? column->field->name : "an extra");
}

int mr_job_parser_deliver(mr_job_parser *parser, mr_error *err)
{
    if (parser->builder.job.state == MR_FINISHED) {
        parser->finished++;
        return 0;
    }
    if (mr_job_builder_finish(&parser->builder, err) < 0)
        return -1;
    return parser->reader->sink(parser->reader->data, &parser->builder.job, err);
}

#define NOTE(parser, format, ...)                                                                  \
    mr_note((parser)->reader->log, (parser)->reader->log_data, "%s: " format, (parser)->name,      \
            __VA_ARGS__)

/* Logs a note if an extra's name looks as if it was meant to be a field. */
static void note_mistaken_extra(const mr_job_parser *parser, const mr_job_column *column)
{
    const char *name = column->name;
    if (column->is_declared_extra || mr_slurm_column_shape(name).is_free_form)
        return;
    const mr_field *derived = mr_derived_field_named(name);
    mr_suggestion suggestion = {.wrong = name};
    for (const mr_field *field = mr_fields; field->name; field++) {
        /* The first letters must agree, since Slurm's NTasks is not a typo for tasks. */
        if ((field->flags & MR_IN_FILES) && *field->name == mr_lower(*name))
            mr_suggest(&suggestion, field->name);
    }
    for (size_t i = 0; suggestion.best && i < parser->names.count; i++) {
        if (parser->columns[i].field && parser->columns[i].field->name == suggestion.best)
            suggestion.best = NULL;
    }
    if (derived)
        NOTE(parser, "'%s' does not set job.%s, which is always computed", name, derived->name);
    else if (suggestion.best)
        NOTE(parser, "'%s' is not a job field: did you mean '%s'?", mr_excerpt(name).text,
             suggestion.best);
}

static int note_extras(const mr_job_parser *parser, mr_error *err)
{
    mr_buffer list = {0};
    size_t count = 0;
    for (size_t i = 0; i < parser->names.count; i++) {
        const mr_job_column *column = &parser->columns[i];
        if (column->field)
            continue;
        note_mistaken_extra(parser, column);
        if (++count <= NOTED_EXTRAS_MAX)
            mr_put_format(&list, "%s'%s'", count > 1 ? ", " : "", mr_excerpt(column->name).text);
    }
    if (count > NOTED_EXTRAS_MAX)
        mr_put_format(&list, " and %zu more", count - NOTED_EXTRAS_MAX);
    int status = mr_buffer_flush(&list, err);
    if (count && status == 0)
        NOTE(parser, "kept in job.extra: %s", mr_buffer_text(&list));
    mr_buffer_clear(&list);
    return status;
}

static void note_skipped(const mr_job_parser *parser, size_t count, const char *one,
                         const char *many)
{
    if (count)
        NOTE(parser, "skipped %zu %s", count, count == 1 ? one : many);
}

void mr_job_parser_log_table_notes(const mr_job_parser *parser)
{
    if (parser->is_aligned)
        NOTE(parser, "squeue and sacct cut text to a column's width: to keep it whole, use %s",
             MR_PIPES_ADVICE);
    if (parser->has_invalid_utf8)
        NOTE(parser, "some text is not UTF-8, and matches no name in a configuration or policy: %s",
             "save the file as \"CSV UTF-8\"");
    if (parser->lacks_memory_total)
        NOTE(parser, "MIN_MEMORY may be for each node or for each CPU, so job.memory is 0: %s",
             "add squeue's field tres-alloc, or use squeue --json");
    note_skipped(parser, parser->ambiguous, "comment or extra that pipes make ambiguous",
                 "comments or extras that pipes make ambiguous");
}

int mr_job_parser_log_notes(const mr_job_parser *parser, mr_error *err)
{
    note_skipped(parser, parser->finished, "finished job", "finished jobs");
    note_skipped(parser, parser->steps, "job step", "job steps");
    note_skipped(parser, parser->nested, "extra that is an array or object",
                 "extras that are arrays or objects");
    return note_extras(parser, err);
}
