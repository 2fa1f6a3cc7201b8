#include "formats/job_file/parser.h"

#include "formats/io/table_reader.h"
#include "formats/values/scan.h"
#include "util/array.h"

#include <stdlib.h>

enum { NOTED_EXTRAS_MAX = 8 };

void mr_job_parser_clear(mr_job_parser *file)
{
    mr_symbols_clear(&file->names);
    mr_buffer_clear(&file->partitions);
    free(file->columns);
}

int mr_job_parser_count_extra(mr_job_parser *file, mr_error *err)
{
    if (++file->extra_count > MR_FILE_EXTRAS_MAX)
        return mr_fail(err, MR_ELIMIT, "more columns than the limit of %d are not job fields",
                       MR_FILE_EXTRAS_MAX);
    return 0;
}

mr_job_column *mr_job_parser_column(mr_job_parser *file, const char *name, mr_error *err)
{
    size_t known = file->names.count;
    if (known == MR_COLUMNS_MAX && mr_symbols_find(&file->names, name) == MR_NONE) {
        mr_set_error(err, MR_ELIMIT, "there are more keys than the limit of %d", MR_COLUMNS_MAX);
        return NULL;
    }
    uint32_t symbol = mr_symbols_add(&file->names, name);
    if (symbol == MR_NONE || MR_RESERVE(file->columns, file->column_capacity, symbol, err) < 0) {
        mr_fail_memory(err);
        return NULL;
    }
    mr_job_column *column = &file->columns[symbol - 1];
    if (symbol <= known)
        return column;
    *column = mr_job_column_named(mr_symbols_text(&file->names, symbol));
    return column->field || mr_job_parser_count_extra(file, err) == 0 ? column : NULL;
}

int mr_reject_repeated_column(const mr_job_column *column, mr_error *err)
{
    return mr_fail(err, MR_EINVAL, "'%s' gives %s a second time: keep one of the two",
                   mr_excerpt(column->name).text, column->field ? column->field->name : "an extra");
}

int mr_job_parser_deliver(mr_job_parser *file, mr_error *err)
{
    if (mr_job_builder_finish(&file->draft, err) < 0)
        return -1;
    return file->reader->sink(file->reader->data, &file->draft.job, err);
}

#define NOTE(file, format, ...)                                                                    \
    mr_note((file)->reader->log, (file)->reader->log_data, "%s: " format, (file)->name, __VA_ARGS__)

/* Extras that their author probably took for fields. */
static void note_mistaken_extra(const mr_job_parser *file, const char *name)
{
    const mr_field *derived = mr_derived_field_named(name);
    mr_suggestion suggestion = {.wrong = name};
    for (const mr_field *field = mr_fields; field->name; field++) {
        /* Slurm's NTasks is not a slip for tasks. */
        if ((field->flags & MR_IN_FILES) && *field->name == mr_lower(*name))
            mr_suggest(&suggestion, field->name);
    }
    for (size_t i = 0; suggestion.best && i < file->names.count; i++) {
        if (file->columns[i].field && file->columns[i].field->name == suggestion.best)
            suggestion.best = NULL;
    }
    if (derived)
        NOTE(file, "'%s' does not set job.%s, which is always computed", name, derived->name);
    else if (suggestion.best)
        NOTE(file, "'%s' is not a job field: did you mean '%s'?", mr_excerpt(name).text,
             suggestion.best);
}

static int note_extras(const mr_job_parser *file, mr_error *err)
{
    mr_buffer list = {0};
    size_t count = 0;
    for (size_t i = 0; i < file->names.count; i++) {
        const mr_job_column *column = &file->columns[i];
        if (column->field)
            continue;
        note_mistaken_extra(file, column->name);
        if (++count <= NOTED_EXTRAS_MAX)
            mr_put_format(&list, "%s'%s'", count > 1 ? ", " : "", mr_excerpt(column->name).text);
    }
    if (count > NOTED_EXTRAS_MAX)
        mr_put_format(&list, " and %zu more", count - NOTED_EXTRAS_MAX);
    int status = mr_buffer_flush(&list, err);
    if (count && status == 0)
        NOTE(file, "kept in job.extra: %s", mr_buffer_text(&list));
    mr_buffer_clear(&list);
    return status;
}

static void note_skipped(const mr_job_parser *file, size_t count, const char *one, const char *many)
{
    if (count)
        NOTE(file, "skipped %zu %s", count, count == 1 ? one : many);
}

int mr_job_parser_log_notes(const mr_job_parser *file, mr_error *err)
{
    if (file->is_aligned)
        NOTE(file, "squeue and sacct cut text to a column's width: to keep it whole, use %s",
             MR_PIPES_ADVICE);
    if (file->has_stray_byte)
        NOTE(file, "some text is not UTF-8, and matches no name in a configuration or policy: %s",
             "save the file as \"CSV UTF-8\"");
    note_skipped(file, file->finished, "finished job", "finished jobs");
    note_skipped(file, file->steps, "job step", "job steps");
    note_skipped(file, file->nested, "extra that is an array or object",
                 "extras that are arrays or objects");
    return note_extras(file, err);
}
