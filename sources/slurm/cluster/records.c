#include "sources/slurm/cluster/records.h"

#include "formats/io/table_reader.h"
#include "formats/io/text.h"
#include "formats/values/units.h"
#include "util/comma_list.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t"

/* The field that has this name among its spellings, or the count of fields. */
static size_t field_named(const mr_slurm_reader *reader, const char *name)
{
    size_t length = strlen(name);
    for (size_t field = 0; field < reader->count; field++) {
        for (const char *spelling = reader->names[field]; *spelling;) {
            size_t spelt = strcspn(spelling, "/");
            if (spelt == length && strncasecmp(spelling, name, length) == 0)
                return field;
            spelling += spelt + (spelling[spelt] == '/');
        }
    }
    return reader->count;
}

static int name_length(const char *spellings)
{
    return (int)strcspn(spellings, "/");
}

static int fail_lacking(const mr_slurm_reader *reader, size_t field, mr_error *err)
{
    const char *name = reader->names[field];
    return mr_fail(err, MR_EINVAL, "%.*s is missing: expected the whole output of `%s`",
                   name_length(name), name, reader->command);
}

static int deliver(const mr_slurm_reader *reader, mr_slurm_record *record, mr_error *err)
{
    for (size_t field = 0; field < reader->count; field++) {
        if (!record->texts[field] && field < reader->required)
            return fail_lacking(reader, field, err);
        if (!record->texts[field] || strcmp(record->texts[field], "(null)") == 0)
            record->texts[field] = "";
    }
    return reader->sink(reader->data, record, err);
}

/* ---- Key=value ---------------------------------------------------------------------------- */

typedef struct {
    const mr_slurm_reader *reader;
    mr_input *input;
    mr_buffer text; /* Of the record so far. */
    size_t line;
} pair_parser;

/* Free text, such as a node's Reason, is not quoted. It comes last, and is not searched. */
static int end_record(pair_parser *parser, mr_error *err)
{
    const mr_slurm_reader *reader = parser->reader;
    mr_slurm_record record = {.names = reader->names, .line = parser->line};
    if (!parser->line)
        return 0;
    mr_put_char(&parser->text, '\0');
    if (mr_buffer_flush(&parser->text, err) < 0)
        return -1;
    char *rest;
    size_t pairs = 0;
    for (char *word = strtok_r(parser->text.bytes, BLANKS, &rest); word;
         word = strtok_r(NULL, BLANKS, &rest)) {
        char *equals = strchr(word, '=');
        /* The first value is the record's name, which Slurm does not quote if it has spaces. */
        if (!equals && pairs == 1)
            word[-1] = ' ';
        if (!equals)
            continue;
        pairs++;
        *equals = '\0';
        if (reader->free_text && mr_list_has_any_case(reader->free_text, word, strlen(word)))
            break;
        size_t field = field_named(reader, word);
        if (field < reader->count && !record.texts[field])
            record.texts[field] = equals + 1;
    }
    parser->text.length = 0;
    if (deliver(reader, &record, err) < 0)
        return mr_fail_at(err, "%s:%zu", mr_input_name(parser->input), parser->line);
    return 0;
}

static bool has_key(const char *text, const char *key, size_t length)
{
    for (const char *word = text; (word = strpbrk(word, BLANKS));) {
        if (strncmp(++word, key, length) == 0 && word[length] == '=')
            return true;
    }
    return false;
}

/* A line of free text may begin as a record does, but a real record's first line has more fields.
 */
static bool continues_free_text(pair_parser *parser, const char *line)
{
    const mr_slurm_reader *reader = parser->reader;
    for (size_t field = 1; field < reader->required; field++) {
        if (has_key(line, reader->names[field], strlen(reader->names[field])))
            return false;
    }
    const char *text = mr_buffer_text(&parser->text);
    MR_FOR_EACH_ITEM (key, parser->reader->free_text) {
        if (has_key(text, key.start, key.length))
            return true;
    }
    return false;
}

static int read_line(pair_parser *parser, const char *line, mr_error *err)
{
    const char *first = parser->reader->names[0];
    size_t length = strlen(first);
    size_t number = mr_input_line_number(parser->input);
    size_t indent = strspn(line, BLANKS);
    if (!line[indent])
        return 0;
    if (strncmp(line, first, length) == 0 && line[length] == '=' &&
        !continues_free_text(parser, line)) {
        if (end_record(parser, err) < 0)
            return -1;
        parser->line = number;
    } else if (!parser->line || (!indent && !parser->reader->free_text)) {
        return mr_fail(err, MR_EINVAL, "%s:%zu: '%s' does not begin with %s=: expected `%s`",
                       mr_input_name(parser->input), number, mr_excerpt(line).text, first,
                       parser->reader->command);
    }
    mr_put_char(&parser->text, ' ');
    mr_put(&parser->text, line);
    return 0;
}

int mr_read_slurm_pairs(mr_input *input, const mr_slurm_reader *reader, mr_error *err)
{
    pair_parser parser = {.reader = reader, .input = input};
    char *line;
    int status;
    while ((status = mr_input_line(input, &line, NULL, err)) > 0) {
        if ((status = read_line(&parser, line, err)) < 0)
            break;
    }
    if (status == 0 && !parser.line)
        status = mr_fail(err, MR_EINVAL, "%s is empty: expected the output of `%s`",
                         mr_input_name(input), reader->command);
    if (status == 0)
        status = end_record(&parser, err);
    mr_buffer_clear(&parser.text);
    return status;
}

/* ---- Tables ------------------------------------------------------------------------------- */

typedef struct {
    const mr_slurm_reader *reader;
    size_t columns[MR_SLURM_FIELDS_MAX]; /* By field, from 1. */
    mr_table_reader table;
    mr_column_shape shapes[MR_COLUMNS_MAX];
} table_reading;

static bool is_amount(const char *cell)
{
    return (*cell >= '0' && *cell <= '9') || mr_same_word(cell, "parent");
}

static bool is_amount_or_empty(const char *cell)
{
    return !*cell || is_amount(cell);
}

/* The name of an account or a QOS may hold pipes. The numbers show where it ends. */
static void set_shapes(table_reading *parser, const mr_table_row *header)
{
    static const char amounts[] = "GraceTime,Share,Shares,NormShares,RawUsage,ID";
    for (size_t column = 0; column < header->count; column++) {
        const char *name = header->cells[column];
        parser->shapes[column] = (mr_column_shape){
            .is_free_form = mr_list_has_any_case(parser->reader->free_text, name, strlen(name))};
        if (mr_list_has_any_case(amounts, name, strlen(name)))
            parser->shapes[column].fits = is_amount;
        else if (mr_same_word(name, "Priority"))
            parser->shapes[column].fits = is_amount_or_empty;
    }
    parser->table.shapes = parser->shapes;
}

static int take_header(void *data, const mr_table_row *row, mr_error *err)
{
    table_reading *parser = data;
    const mr_slurm_reader *reader = parser->reader;
    for (size_t column = 0; column < row->count; column++) {
        size_t field = field_named(reader, row->cells[column]);
        if (field < reader->count && !parser->columns[field])
            parser->columns[field] = column + 1;
    }
    for (size_t field = 0; field < reader->required; field++) {
        if (!parser->columns[field])
            return fail_lacking(reader, field, err);
    }
    if (reader->free_text)
        set_shapes(parser, row);
    return 0;
}

static int take_row(void *data, const mr_table_row *row, mr_error *err)
{
    const table_reading *parser = data;
    mr_slurm_record record = {.names = parser->reader->names, .line = row->line};
    for (size_t field = 0; field < parser->reader->count; field++) {
        if (parser->columns[field])
            record.texts[field] = row->cells[parser->columns[field] - 1];
    }
    return deliver(parser->reader, &record, err);
}

int mr_read_slurm_table(mr_input *input, const mr_slurm_reader *reader, mr_error *err)
{
    table_reading parser = {.reader = reader};
    parser.table = (mr_table_reader){
        .header = take_header,
        .row = take_row,
        .data = &parser,
        .separator = '|',
        .unquoted = true,
    };
    return mr_read_table(input, &parser.table, err);
}

/* ---- Fields ------------------------------------------------------------------------------- */

static int fail_in(const mr_slurm_record *record, size_t field, mr_error *err)
{
    return mr_fail_at(err, "%.*s", name_length(record->names[field]), record->names[field]);
}

int mr_slurm_integer(const mr_slurm_record *record, size_t field, int64_t max, int64_t *out,
                     mr_error *err)
{
    const char *text = record->texts[field];
    if (*text && mr_parse_integer_in(text, 0, max, out, err) < 0)
        return fail_in(record, field, err);
    return 0;
}

int mr_slurm_uint32(const mr_slurm_record *record, size_t field, uint32_t *out, mr_error *err)
{
    int64_t value = *out;
    if (mr_slurm_integer(record, field, UINT32_MAX, &value, err) < 0)
        return -1;
    *out = (uint32_t)value;
    return 0;
}

int mr_slurm_number(const mr_slurm_record *record, size_t field, double *out, mr_error *err)
{
    const char *text = record->texts[field];
    if (!*text)
        return 0;
    if (mr_parse_number(text, out, err) < 0)
        return fail_in(record, field, err);
    if (*out >= 0)
        return 0;
    mr_set_error(err, MR_EINVAL, "'%s' is negative: expected 0 or more", mr_excerpt(text).text);
    return fail_in(record, field, err);
}
