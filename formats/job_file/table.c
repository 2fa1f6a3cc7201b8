/* Job files that are tables. */
#include "formats/io/table_reader.h"
#include "formats/job_file/parser.h"
#include "formats/job_file/states.h"
#include "formats/values/local_numbers.h"
#include "formats/values/scan.h"

#include <stdlib.h>

typedef struct {
    mr_job_parser *parser;
    /* The columns that have names, in the order of reading: the state comes first, since the
     * other cells of a finished job do not matter. */
    struct {
        uint32_t cell;
        uint32_t column;
    } plan[MR_COLUMNS_MAX];
    size_t plan_length;
    size_t slurm_id_cell; /* SIZE_MAX unless the id has Slurm's name, and so may be a step's. */
    mr_symbols plain_names;
} job_table;

static size_t find_cell(const mr_table_row *header, size_t offset)
{
    for (size_t i = 0; i < header->count; i++) {
        mr_job_column column = mr_job_column_named(header->cells[i]);
        if (mr_column_gives(&column, offset))
            return i;
    }
    return SIZE_MAX;
}

/* A command that was pasted with its output names the columns too. */
static bool is_command(const mr_table_row *row)
{
    static const char *const commands[] = {"squeue", "sacct"};
    for (size_t i = 0; i < row->count; i++) {
        for (size_t j = 0; j < MR_COUNT(commands); j++) {
            const char *found = strstr(row->cells[i], commands[j]);
            if (found && strchr(" ", found[strlen(commands[j])]))
                return true;
        }
    }
    return false;
}

static bool is_job_header(void *data, const mr_table_row *row)
{
    (void)data;
    return row->count > 1 && !is_command(row) &&
           (find_cell(row, offsetof(mr_job, id)) != SIZE_MAX ||
            find_cell(row, offsetof(mr_job, submit)) != SIZE_MAX);
}

static int require_column(const mr_table_row *header, const char *name, mr_error *err)
{
    if (find_cell(header, mr_job_column_named(name).field->offset) != SIZE_MAX)
        return 0;
    const char *nearest = mr_nearest_name(name, header->cells, header->count);
    if (nearest)
        return mr_fail(err, MR_EINVAL, "the header has no column '%s': is '%s' meant to be it?",
                       name, mr_excerpt(nearest).text);
    return mr_fail(
        err, MR_EINVAL,
        "the header, which begins '%s', has no column '%s': expected at least id and "
        "submit, with commas, semicolons, tabs or pipes between them; from Slurm, use %s",
        mr_excerpt(header->cells[0]).text, name, MR_PIPES_ADVICE);
}

/* Of two columns for one field, as sacct's JobID and JobIDRaw are, the lesser becomes an extra. */
static int settle_rivals(mr_job_parser *parser, mr_job_column *column, mr_error *err)
{
    for (mr_job_column *rival = parser->columns; column->field && rival < column; rival++) {
        if (rival->field != column->field)
            continue;
        if (rival->alias == column->alias)
            return mr_reject_repeated_column(column, err);
        bool rival_wins = !rival->alias || (column->alias && rival->alias < column->alias);
        (rival_wins ? column : rival)->field = NULL;
        return mr_job_parser_count_extra(parser, err);
    }
    return 0;
}

static int plan_column(job_table *table, const mr_table_row *header, size_t cell, mr_error *err)
{
    mr_job_parser *parser = table->parser;
    size_t known = parser->names.count;
    mr_job_column *column = mr_job_parser_column(parser, header->cells[cell], err);
    if (!column)
        return -1;
    if (parser->names.count == known)
        return mr_reject_repeated_column(column, err);
    if (settle_rivals(parser, column, err) < 0)
        return -1;
    if (mr_column_gives(column, offsetof(mr_job, id)) && column->alias)
        table->slurm_id_cell = cell;
    size_t place = table->plan_length++;
    if (mr_column_gives(column, offsetof(mr_job, state))) {
        table->plan[place] = table->plan[0];
        place = 0;
    }
    table->plan[place].cell = (uint32_t)cell;
    table->plan[place].column = (uint32_t)known;
    return 0;
}

/* A policy finds an extra by one name, whatever the case of the header. */
static int give_plain_name(job_table *table, mr_job_column *column, mr_error *err)
{
    mr_job_parser *parser = table->parser;
    char *plain = strdup(column->is_reason ? MR_EXTRA_REASON : column->name);
    if (!plain)
        return mr_fail_memory(err);
    for (char *at = plain; *at; at++)
        *at = mr_plain_letter(*at);
    bool is_taken = mr_symbols_find(&parser->names, plain) != MR_NONE ||
                    mr_symbols_find(&table->plain_names, plain) != MR_NONE;
    uint32_t symbol = is_taken ? 0 : mr_symbols_add(&table->plain_names, plain);
    free(plain);
    if (symbol == MR_NONE)
        return mr_fail_memory(err);
    column->plain_name = symbol ? mr_symbols_text(&table->plain_names, symbol) : NULL;
    return 0;
}

static int give_plain_names(job_table *table, mr_error *err)
{
    const mr_job_parser *parser = table->parser;
    for (size_t i = 0; i < parser->names.count; i++) {
        bool has_room = parser->extra_count + table->plain_names.count < MR_FILE_EXTRAS_MAX;
        if (has_room && !parser->columns[i].field &&
            give_plain_name(table, &parser->columns[i], err) < 0)
            return -1;
    }
    return 0;
}

static int on_header(void *data, const mr_table_row *header, mr_error *err)
{
    if (require_column(header, "id", err) < 0 || require_column(header, "submit", err) < 0)
        return -1;
    ((job_table *)data)->parser->is_aligned = header->separator == ' ';
    for (size_t cell = 0; cell < header->count; cell++) {
        if (*header->cells[cell] && plan_column(data, header, cell, err) < 0)
            return -1;
    }
    return give_plain_names(data, err);
}

/* 4711.batch or 4711_3.0, but not 88.pbs1. Other schedulers number tasks as 4711.1, so that form is
 * a step only in Slurm's own layouts, or after a step with a name. */
static bool is_step(const job_table *table, const mr_table_row *row)
{
    const char *step = row->cells[table->slurm_id_cell];
    step += strspn(step, "0123456789_+");
    if (!mr_scan_char(&step, '.'))
        return false;
    if (mr_is_digit(*step))
        return row->separator == '|' || row->separator == ' ' || table->parser->steps;
    return strcmp(step, "batch") == 0 || strcmp(step, "extern") == 0 ||
           strcmp(step, "interactive") == 0 || (row->separator == ' ' && strchr(step, '+'));
}

/* sacct ends with a plus what is wider than its column. A state or a name can bear that. */
static int refuse_if_cut(const mr_job_column *column, const char *cell, mr_error *err)
{
    if (!column->field || !*cell || cell[strlen(cell) - 1] != '+' ||
        mr_column_gives(column, offsetof(mr_job, state)) ||
        mr_column_gives(column, offsetof(mr_job, name)))
        return 0;
    return mr_fail(err, MR_EINVAL, "%s: '%s' is cut short to fit its column: use sacct -P",
                   mr_excerpt(column->name).text, mr_excerpt(cell).text);
}

static int set_cell(mr_job_builder *builder, const mr_job_column *column, const char *cell,
                    char separator, mr_error *err)
{
    if (separator == ' ' && refuse_if_cut(column, cell, err) < 0)
        return -1;
    /* Only among semicolons can a cell be read without error and yet wrongly, as 1.500G would. */
    if ((separator != ';' || !strchr(cell, '.')) &&
        mr_job_builder_set(builder, column, cell, err) == 0)
        return 0;
    mr_short_text plain;
    bool is_number = column->field && column->field->type != MR_TYPE_TEXT;
    int respelt = is_number ? mr_respell_number(cell, separator, &plain, err) : 0;
    if (respelt < 0)
        return mr_fail_at(err, "%s", mr_excerpt(column->name).text);
    if (respelt && mr_job_builder_set(builder, column, plain.text, NULL) == 0)
        return 0;
    return mr_job_builder_set(builder, column, cell, err);
}

static int on_row(void *data, const mr_table_row *row, mr_error *err)
{
    job_table *table = data;
    mr_job_parser *parser = table->parser;
    if (table->slurm_id_cell != SIZE_MAX && is_step(table, row)) {
        parser->steps++;
        return 0;
    }
    mr_job_builder_begin(&parser->builder);
    for (size_t i = 0; i < table->plan_length; i++) {
        if (set_cell(&parser->builder, &parser->columns[table->plan[i].column],
                     row->cells[table->plan[i].cell], row->separator, err) < 0)
            return -1;
        if (parser->builder.job.state == MR_FINISHED) {
            parser->finished++;
            return 0;
        }
    }
    return mr_job_parser_deliver(parser, err);
}

/* A spreadsheet's plain "CSV" is in a code page, and then a name with an accent matches no other.
 * The start of the file is enough to show that. */
static int find_stray_byte(mr_job_parser *parser, mr_input *input, mr_error *err)
{
    enum { SAMPLE_BYTES = 1 << 16, CHARACTER_MAX = 4 };
    char *bytes;
    size_t length;
    if (mr_input_peek(input, SAMPLE_BYTES + CHARACTER_MAX, &bytes, &length, err) < 0)
        return -1;
    for (const char *at = bytes; at < bytes + MR_MIN(length, SAMPLE_BYTES);) {
        const char *start = at;
        parser->has_stray_byte |= mr_utf8_next(&at) > 0x7F && at == start + 1;
    }
    return 0;
}

int mr_read_job_table(mr_job_parser *parser, mr_input *input, mr_error *err)
{
    job_table table = {.parser = parser, .slurm_id_cell = SIZE_MAX};
    mr_table_reader reader = {
        .header = on_header, .row = on_row, .data = &table, .is_header = is_job_header};
    int status = find_stray_byte(parser, input, err) < 0 ? -1 : mr_read_table(input, &reader, err);
    mr_symbols_clear(&table.plain_names);
    if (status < 0)
        return -1;
    return mr_job_builder_reject_days(&parser->builder, err) < 0
               ? mr_fail_at(err, "%s", parser->name)
               : 0;
}
