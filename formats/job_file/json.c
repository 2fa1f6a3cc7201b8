/* Reads job files that are JSON, and the job objects that the feed receives. */
#include "formats/io/text.h"
#include "formats/job_file/parser.h"
#include "util/comma_list.h"

/* Returns a value without blanks around it, like a table's cell. A string can be trimmed in place
 * because it is the record's own copy. */
static const char *text_of(const mr_json *value)
{
    return value->type == MR_JSON_STRING ? mr_trim((char *)value->text) : value->text;
}

static int join_partitions(mr_buffer *joined, const mr_json *array, const char **text,
                           mr_error *err)
{
    joined->length = 0;
    for (const mr_json *item = array->first; item; item = item->next) {
        if (item->type != MR_JSON_STRING)
            return mr_fail(err, MR_EINVAL, "%s holds %s: expected names", array->key,
                           mr_json_type_name(item->type));
        mr_put(joined, text_of(item));
        mr_put(joined, item->next ? "," : "");
    }
    *text = mr_buffer_text(joined);
    return mr_buffer_flush(joined, err);
}

/* Most records have the same keys in the same order, so the next column is tried before a
 * search. */
static const mr_job_column *column_of(mr_job_parser *parser, const char *key, mr_error *err)
{
    size_t guess = parser->next_column;
    bool is_right = guess < parser->names.count && strcmp(parser->columns[guess].name, key) == 0;
    const mr_job_column *column =
        is_right ? &parser->columns[guess] : mr_job_parser_column(parser, key, err);
    parser->next_column = column ? (size_t)(column - parser->columns) + 1 : 0;
    return column;
}

static int check_exact(const mr_job *job, const mr_json *member, const mr_job_column *column,
                       mr_error *err)
{
    if (MR_COLUMN_SETS(column, id)) {
        size_t length = strlen(member->text);
        if (strlen(text_of(member)) != length)
            return mr_fail(err, MR_EINVAL, "its id has blanks around it: leave them out");
    }
    if (column->field)
        return 0;
    if (member->type >= MR_JSON_ARRAY)
        return mr_fail(err, MR_EINVAL,
                       "'%s' is %s, but is no field, and an extra is text: encode it as a string",
                       mr_excerpt(member->key).text, mr_json_type_name(member->type));
    for (size_t i = 0; i < job->extra_count; i++) {
        if (job->extra[i].name == column->name)
            return mr_reject_repeated_column(column, err);
    }
    return 0;
}

static int set_member(mr_job_parser *parser, const mr_json *member, bool is_extra, mr_error *err)
{
    if (!*member->key)
        return parser->is_exact ? mr_fail(err, MR_EINVAL, "a key is empty: give it a name") : 0;
    if (member->type == MR_JSON_NULL) {
        const mr_field *field = is_extra ? NULL : mr_job_column_named(member->key).field;
        parser->named |= field ? UINT64_C(1) << (field - mr_fields) : 0;
        return 0;
    }
    const mr_job_column *known = column_of(parser, member->key, err);
    if (!known)
        return -1;
    mr_job_column column = *known;
    if (is_extra) {
        column.field = NULL;
        parser->columns[known - parser->columns].is_declared_extra = true;
    }
    uint64_t bit = column.field ? UINT64_C(1) << (column.field - mr_fields) : 0;
    if (parser->given & bit)
        return mr_reject_repeated_column(&column, err);
    parser->given |= bit;
    parser->named |= bit;
    if (parser->is_exact && check_exact(&parser->builder.job, member, &column, err) < 0)
        return -1;
    const char *text = parser->is_exact && !column.field ? member->text : text_of(member);
    if (member->type == MR_JSON_ARRAY && MR_COLUMN_SETS(&column, partitions)) {
        if (join_partitions(&parser->partitions, member, &text, err) < 0)
            return -1;
    } else if (member->type >= MR_JSON_ARRAY) {
        if (column.field)
            return mr_fail(err, MR_EINVAL, "%s is %s: expected a string or a number", member->key,
                           mr_json_type_name(member->type));
        parser->nested++;
    }
    return mr_job_builder_set(&parser->builder, &column, text, err);
}

int mr_read_job_object(mr_job_parser *parser, const mr_json *object, const char *ignored,
                       mr_error *err)
{
    parser->given = parser->named = 0;
    parser->next_column = 0;
    mr_job_builder_begin(&parser->builder);
    for (const mr_json *member = object->first; member; member = member->next) {
        if (ignored && mr_position_in_list(ignored, member->key) != SIZE_MAX)
            continue;
        bool holds_extras = member->type == MR_JSON_OBJECT && strcmp(member->key, "extra") == 0;
        if (!holds_extras && set_member(parser, member, false, err) < 0)
            return -1;
        for (const mr_json *extra = member->first; holds_extras && extra; extra = extra->next) {
            if (set_member(parser, extra, true, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int on_record(void *data, const mr_json_record *record, mr_error *err)
{
    mr_job_parser *parser = data;
    const mr_job_reader *reader = parser->reader;
    mr_record_outcome outcome =
        reader->convert ? reader->convert(record->object, reader->sink, reader->data, err)
                        : MR_RECORD_DECLINED;
    if (outcome == MR_RECORD_DECLINED)
        return mr_read_job_object(parser, record->object, NULL, err) < 0
                   ? -1
                   : mr_job_parser_deliver(parser, err);
    parser->finished += outcome == MR_RECORD_FINISHED;
    return outcome == MR_RECORD_FAILED ? -1 : 0;
}

int mr_read_job_json(mr_job_parser *parser, mr_input *input, mr_error *err)
{
    mr_json_reader reader = {
        .record = on_record, .list = "jobs", .wrapper = mr_json_reject_errors, .data = parser};
    return mr_read_json(input, &reader, err);
}
